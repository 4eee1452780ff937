import ignore from "ignore";

const LOCKFILES = `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock Cargo.lock
  go.sum go.work.sum poetry.lock uv.lock pdm.lock Pipfile.lock pixi.lock Gemfile.lock composer.lock mix.lock pubspec.lock
  Podfile.lock Package.resolved packages.lock.json gradle.lockfile flake.lock .terraform.lock.hcl`;

const VENDORED = "vendor/ node_modules/ third_party/ .yarn/releases/ .yarn/cache/";

const GENERATED = `/dist/ __generated__/ *.min.js *.min.css *.js.map *.css.map *.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2.pyi
  *_pb2_grpc.py *.gen.go zz_generated*.go *.generated.* *.g.dart *.freezed.dart *.Designer.cs`;

const MEDIA =
  "png jpg jpeg gif webp avif bmp tif tiff ico icns svg psd pdf mp3 mp4 m4a mov webm ogg wav flac woff woff2 ttf otf eot"
    .split(" ")
    .flatMap((extension) => [`*.${extension}`, `*.${extension.toUpperCase()}`]);

const BUILT_IN = [...`${LOCKFILES} ${VENDORED} ${GENERATED}`.split(/\s+/), ...MEDIA];

/** Paths come from git's trees, where `...` is a name like any other. */
const gitignore = (patterns: string[]) => ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);

/** Goes by path alone: a marker inside a file, or an attribute, would let a change excuse itself. */
export function exclusionTest(repoPatterns: string[]): (path: string) => boolean {
  const excluded = gitignore([...BUILT_IN, ...repoPatterns]);
  // gitignore cannot bring back a file under an excluded folder, but `!vendor/ours/` has to work.
  const broughtBack = gitignore(repoPatterns.flatMap((pattern) => (pattern.startsWith("!") ? pattern.slice(1) : [])));
  const ownExclusion = gitignore(repoPatterns);
  return (path) => excluded.ignores(path) && (ownExclusion.ignores(path) || !broughtBack.ignores(path));
}

/** For each pattern that matches any of the paths, the first such path. */
export function firstMatches(patterns: string[], paths: string[]): { pattern: string; path: string }[] {
  const all = gitignore(patterns);
  const matched = paths.filter((path) => all.ignores(path));
  return patterns.flatMap((pattern) => {
    const one = gitignore([pattern]);
    const path = matched.find((candidate) => one.ignores(candidate));
    return path === undefined ? [] : [{ pattern, path }];
  });
}
