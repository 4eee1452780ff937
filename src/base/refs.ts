/** A repository's id survives a rename or a move, so everything stored goes by id. */
export interface RepoRef {
  id: number;
  name: string;
}

export interface PullRef {
  repo: RepoRef;
  number: number;
}

export const pullName = ({ repo, number }: PullRef) => `${repo.name}#${number}`;

export const pullKey = ({ repo, number }: PullRef) => `${repo.id}#${number}`;
