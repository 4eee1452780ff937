import { existsSync } from "node:fs";
import { chmod, mkdir, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

const VERSION = "1.25.5";
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reviewer-tests");
const FROM_CONDA = join(CACHE, `conda-gitea-${VERSION}`, "bin", "gitea");
const FROM_RELEASE = join(CACHE, `gitea-${VERSION}`);

/** Finds a Gitea or Forgejo binary, and installs Gitea into the user's cache when there is none. */
export async function forgeBinary(): Promise<string> {
  const { FORGE_BIN } = process.env;
  if (FORGE_BIN) {
    const chosen = Bun.which(FORGE_BIN);
    if (!chosen) throw new Error(`FORGE_BIN is ${FORGE_BIN}, which is no program. Point it at Gitea or Forgejo.`);
    return chosen;
  }
  const present = Bun.which("gitea") ?? Bun.which("forgejo") ?? [FROM_CONDA, FROM_RELEASE].find(existsSync);
  if (present) return present;

  console.error(`Installing Gitea ${VERSION} into ${CACHE}`);
  await mkdir(CACHE, { recursive: true });
  const failures: string[] = [];
  for (const [source, install] of Object.entries({ "conda-forge": fromConda, "the release": fromRelease })) {
    try {
      return await install();
    } catch (error) {
      failures.push(`- from ${source}: ${(error as Error).message}`);
    }
  }
  throw new Error(
    `Gitea could not be installed:\n${failures.join("\n")}\nPut gitea or forgejo on the PATH, or name it in FORGE_BIN.`,
  );
}

async function fromConda(): Promise<string> {
  if (!Bun.which("micromamba")) throw new Error("micromamba is not on the PATH");
  const prefix = join(FROM_CONDA, "../..");
  const run = await Bun.$`micromamba create -y -p ${prefix} -c conda-forge gitea=${VERSION}`.quiet().nothrow();
  if (run.exitCode !== 0) throw new Error(run.stderr.toString().trim());
  return FROM_CONDA;
}

async function fromRelease(): Promise<string> {
  const system = process.platform === "darwin" ? "darwin-10.12" : process.platform;
  const processor = process.arch === "x64" ? "amd64" : process.arch;
  const url = `https://dl.gitea.com/gitea/${VERSION}/gitea-${VERSION}-${system}-${processor}`;
  const [expected] = (await (await download(`${url}.sha256`)).text()).split(/\s/);
  const bytes = await (await download(url)).bytes();
  if (Bun.SHA256.hash(bytes, "hex") !== expected) throw new Error(`${url} does not match its checksum`);

  const partial = `${FROM_RELEASE}.${process.pid}`;
  await Bun.write(partial, bytes);
  await chmod(partial, 0o755);
  await rename(partial, FROM_RELEASE);
  return FROM_RELEASE;
}

async function download(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}
