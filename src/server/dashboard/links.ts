// Every page sits directly under the root, so that these links also work under a proxy's sub-path.

export const repoLink = (id: number) => `repo?id=${id}`;

export const pullLink = ({ repo, number }: { repo: number; number: number }) => `pull?repo=${repo}&number=${number}`;

export const searchLink = (search: string, page = 1) => `pulls?${new URLSearchParams({ q: search, page: `${page}` })}`;
