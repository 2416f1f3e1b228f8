// Runs an agent's tool. A line on standard output is a system call or the end; the reply comes on standard input.
// Nothing here is a guard: a tool that writes such lines itself only makes system calls the hard way.
const encoder = new TextEncoder(), decoder = new TextDecoder(), printed = [];
const spell = (value) => (typeof value === "string" ? value : JSON.stringify(value) ?? "");

function write(message) {
  for (let rest = encoder.encode(`\n${JSON.stringify(message)}\n`); rest.length; ) {
    rest = rest.subarray(Deno.stdout.writeSync(rest));
  }
}

function read() {
  let text = "";
  for (const buffer = new Uint8Array(65536); !text.endsWith("\n"); ) {
    const count = Deno.stdin.readSync(buffer);
    if (count === null) Deno.exit(1);
    text += decoder.decode(buffer.subarray(0, count), { stream: true });
  }
  return JSON.parse(text);
}

globalThis.sys = (tool, given = {}) => {
  write({ tool, arguments: given });
  const { ok, text } = read();
  if (!ok) throw new Error(text);
  return text;
};
console.log = console.info = console.warn = console.error = (...values) => printed.push(values.map(spell).join(" "));
// A saved episode goes on by running the tool again, which must then make the same calls.
let seed = 1;
Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

try {
  const input = read(), tool = await import("./tool.ts");
  const result = typeof tool.default === "function" ? await tool.default(input) : tool.default;
  write({ ok: true, text: [...printed, ...(result === undefined ? [] : [spell(result)])].join("\n") });
} catch (error) {
  write({ ok: false, text: [...printed, String(error)].join("\n") });
}
Deno.exit(0);
