import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { adopt, scratchDir } from "../harness/processes.ts";

const ROOT = join(import.meta.dir, "../..");
const SUITE = "trixie";
const DEBIAN = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reviewer-tests", `debian-${SUITE}`);

/** Buildah hands the proxy variables on to what it runs, and nothing else is its business. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(PATH|HOME|\w+_proxy)$/i.test(name)));

export async function output(child): Promise<string> {
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  if (code !== 0) throw new Error(`A command ended with code ${code}:\n${stdout}${stderr}`);
  return stdout.trim();
}

const spawn = (command: string[], stdin = "") =>
  adopt(Bun.spawn(command, { env, stdin: new Blob([stdin]), stderr: "pipe" }));

/** Buildah with a store of its own, in the one mode that needs no container engine, cgroups or overlay mounts. */
export class Buildah {
  readonly #store = scratchDir("images");

  spawn(args: string[], stdin?: string) {
    const store = ["--root", join(this.#store, "root"), "--runroot", join(this.#store, "run")];
    return spawn(["buildah", ...store, "--storage-driver", "vfs", ...args], stdin);
  }

  run(...args: string[]): Promise<string> {
    return output(this.spawn(args));
  }

  /** Builds the Containerfile on stand-ins for its two base images, so that nothing is pulled. */
  async build(tag: string): Promise<void> {
    const standIn = await this.run("from", "scratch");
    await this.run("copy", standIn, await debian(), "/");
    await this.run("config", "--env", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", standIn);
    await this.run("commit", standIn, "base");
    await this.run("copy", standIn, process.execPath, "/usr/local/bin/bun");
    if (process.env.NODE_EXTRA_CA_CERTS) {
      await this.run("copy", standIn, process.env.NODE_EXTRA_CA_CERTS, "/extra-ca.pem");
      await this.run("config", "--env", "NODE_EXTRA_CA_CERTS=/extra-ca.pem", standIn);
    }
    await this.run("commit", "--rm", standIn, "bun");
    await this.run(
      ...["build", "--isolation", "chroot", "--pull-never", "--format", "docker", "--tag", tag],
      ...["--build-arg", "BASE=localhost/base", "--build-arg", "BUN=localhost/bun", ROOT],
    );
  }
}

/** A minimal Debian, kept in the user's cache. */
async function debian(): Promise<string> {
  if (existsSync(DEBIAN)) return DEBIAN;
  console.log(`Installing Debian ${SUITE} into ${DEBIAN}`);
  const partial = `${DEBIAN}.${process.pid}`;
  await output(spawn(["debootstrap", "--variant=minbase", SUITE, partial]));
  await output(spawn(["chroot", partial, "apt-get", "clean"]));
  await rename(partial, DEBIAN);
  return DEBIAN;
}
