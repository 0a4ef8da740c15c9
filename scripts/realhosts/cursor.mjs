// node cursor.mjs PROMPT runs one conversation in Cursor's local runtime, in the current folder.
import { Agent } from "@cursor/sdk"

const agent = await Agent.create({
  apiKey: "dummy",
  model: { id: "mock" },
  local: { cwd: process.cwd(), settingSources: ["project"] },
})
const run = await agent.send(process.argv[2])
const { status, error } = await run.wait()
await agent[Symbol.asyncDispose]()
console.log(status, error ?? "")
process.exit(status === "finished" ? 0 : 1)
