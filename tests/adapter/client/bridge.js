// Lets Python drive Microsoft's test client. Usage: node bridge.js COMMAND...
// Each line of input calls one of its methods. Each line of output is a result or an event.
const { spawn } = require("child_process");
const { createInterface } = require("readline");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const print = (message) => console.log(JSON.stringify(message));
const adapter = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
adapter.on("close", (status) => process.stdout.write("", () => process.exit(status ?? 1)));

const client = new DebugClient("", "", "pellucid");
client.defaultTimeout = 120000;
client.connect(adapter.stdout, adapter.stdin);
for (const name of ["initialized", "stopped", "output", "breakpoint", "exited", "terminated"]) {
  client.on(name, print);
}

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const [method, ...parameters] = JSON.parse(line);
    client[method](...parameters).then(
      (result) => print({ result: result?.body ?? {} }),
      (error) => print({ error: error.message }),
    );
  })
  .on("close", () => adapter.stdin.end());
