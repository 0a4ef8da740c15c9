import { execFile } from "node:child_process"

// The command for each of OpenCode's events.
const commands = {
COMMANDS}

export const Devinify = async ({ client, directory }) => {
  const sessions = new Map()
  const session = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id)
  const conversation = (id) => (session(id).parent ? conversation(session(id).parent) : id)

  // call answers {} where devinify is missing or fails, so that it blocks nobody.
  const call = (event, id, fields) =>
    new Promise((resolve) => {
      if (!commands[event]) return resolve({})
      const [program, ...args] = commands[event].split(" ")
      const child = execFile(program, args, { cwd: directory, timeout: 60_000, windowsHide: true }, (_, stdout) => {
        try {
          const reply = JSON.parse(stdout)
          resolve(reply.hookSpecificOutput ?? reply)
        } catch {
          resolve({})
        }
      })
      const { parent, agent } = session(id)
      const input = { session_id: conversation(id), agent_id: parent && id, permission_mode: agent, cwd: directory, ...fields }
      child.stdin?.on("error", () => {})
      child.stdin?.end(JSON.stringify(input))
    }).catch(() => ({}))

  // stop sends the agent back if devinify asks for that.
  const stop = async (id) => {
    const state = session(id)
    if (state.parent || !state.busy) return
    state.busy = false
    const { reason } = await call("session.idle", id, { status: state.failed && "error", loop_count: state.forced })
    if (!reason) return
    state.followup = reason
    const body = { agent: state.agent, model: state.model, parts: [{ type: "text", text: reason }] }
    await client.session.promptAsync({ path: { id }, body })
  }

  return {
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) output.env.DEVINIFY_CONVERSATION = conversation(sessionID)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const state = session(sessionID)
      const forced = state.followup && parts[0]?.text === state.followup ? state.forced + 1 : 0
      Object.assign(state, { agent: message.agent, model: message.model, busy: true, failed: undefined, forced })
      if (state.started || parts.length === 0) return
      state.started = true
      const { additionalContext: text } = await call("chat.message", sessionID, { source: "startup" })
      if (text) parts.push({ id: parts.at(-1).id + "d", sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const reply = await call("tool.execute.before", sessionID, { tool_name: tool, tool_input: args })
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
      Object.assign(args ?? {}, reply.updatedInput)
    },
    "tool.execute.after": async ({ sessionID, tool, args }, output) => {
      // An MCP tool's result has content in place of output.
      const fields = { tool_name: tool, tool_input: args, tool_response: output?.output ?? output?.content }
      const { additionalContext: text } = await call("tool.execute.after", sessionID, fields)
      if (!text || !output) return
      if (Array.isArray(output.content)) output.content.push({ type: "text", text })
      else output.output += "\n\n" + text
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") session(properties.info.id).parent = properties.info.parentID
      if (type === "session.error" && properties.sessionID) session(properties.sessionID).failed = true
      if (type === "session.compacted") await call(type, properties.sessionID, {})
      if (type === "session.idle") await stop(properties.sessionID)
    },
  }
}
