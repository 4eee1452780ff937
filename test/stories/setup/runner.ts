export const WORKFLOW = {
  ".gitea/workflows/ci.yml":
    "name: CI\non: [pull_request]\njobs:\n  test:\n    runs-on: scripted\n    steps:\n      - run: npm test\n",
};

/** Speaks the runner's protocol to the real forge, and runs nothing: it takes the next job and fails it with this log. */
export async function failNextJob(repo, lines: string[]) {
  const { token } = await repo.api("POST", "actions/runners/registration-token");
  const call = async (method, body, { uuid = "", token = "" } = {}) => {
    const response = await fetch(`${repo.stage.admin.forgeUrl}/api/actions/runner.v1.RunnerService/${method}`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-runner-uuid": uuid, "x-runner-token": token },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
    return response.json();
  };
  const { runner } = await call("Register", { name: "scripted", token, labels: ["scripted"] });

  // Asking again is the protocol's only way to learn of a job.
  let { task } = await call("FetchTask", {}, runner);
  while (!task) ({ task } = await call("FetchTask", {}, runner));
  const time = new Date().toISOString();
  const rows = lines.map((content) => ({ time, content }));
  await call("UpdateLog", { taskId: task.id, index: 0, rows, noMore: true }, runner);
  await call("UpdateTask", { state: { id: task.id, result: "RESULT_FAILURE", stoppedAt: time } }, runner);
}
