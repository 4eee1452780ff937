#!/usr/bin/env -S BUN_JSC_useFTLJIT=0 bun --no-env-file --config=/dev/null
// Without those two flags, Bun would load the `.env` and run the `bunfig.toml` of whichever checkout it is started in.
// This program mostly waits, so the last tier of the compiler would gain it nothing and make its memory creep up.
import { createProgram, run } from "./cli/program.ts";

process.exitCode = await run(createProgram({ ...process.env }), process.argv);
