#!/usr/bin/env -S bun --no-env-file --config=/dev/null
// Without those two flags, Bun would load the `.env` and run the `bunfig.toml` of whichever checkout it is started in.
import { createProgram, run } from "./cli/program.ts";

process.exitCode = await run(createProgram({ ...process.env }), process.argv);
