// The container's health check. A 503 passes: it tells of a refused credential or a forge that is down, which no
// restart mends. Failing would have a proxy drop deliveries and the status page, or a supervisor restart in a loop.
const response = await fetch(`http://127.0.0.1:${process.env.PORT}/healthz`);
console.log(await response.text());
process.exit(response.ok || response.status === 503 ? 0 : 1);
