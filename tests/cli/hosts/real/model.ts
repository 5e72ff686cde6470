// A stand-in for a model's API, on loopback. A step is `{text}`, or `{tool, input}`, with the `tokens` to report as
// used. Or it is a refusal: `{status, error, headers}`.

const events = (list) =>
  list.map((it) => `${it.type ? `event: ${it.type}\n` : ""}data: ${JSON.stringify(it)}\n\n`).join("");

/** Each vendor's streamed answer, by the end of its path. */
const WIRES = {
  "/messages": ({ text, tool, input, tokens = 1 }, id) => [
    {
      type: "message_start",
      message: {
        id: `msg_${id}`,
        type: "message",
        role: "assistant",
        model: "scripted",
        content: [],
        usage: { input_tokens: tokens, output_tokens: 1 },
      },
    },
    {
      type: "content_block_start",
      index: 0,
      content_block: tool
        ? { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} }
        : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: tool
        ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
        : { type: "text_delta", text },
    },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: tool ? "tool_use" : "end_turn" },
      usage: { output_tokens: 1 },
    },
    { type: "message_stop" },
  ],
  "/responses": ({ text, tool, namespace, input, tokens = 1 }, id) => [
    { type: "response.created", response: { id: `resp_${id}` } },
    {
      type: "response.output_item.done",
      item: tool
        ? {
          type: "function_call",
          call_id: `call_${id}`,
          name: tool,
          namespace,
          arguments: JSON.stringify(input),
        }
        : { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] },
    },
    {
      type: "response.completed",
      response: {
        id: `resp_${id}`,
        usage: { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 },
      },
    },
  ],
  ":streamGenerateContent": ({ text, tool, input, tokens = 1 }) => [{
    candidates: [{
      content: { role: "model", parts: [tool ? { functionCall: { name: tool, args: input } } : { text }] },
      finishReason: "STOP",
    }],
    usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 1, totalTokenCount: tokens + 1 },
  }],
};

const ENDED = { status: 400, error: { type: "invalid_request_error", message: "The script has ended" } };

/**
 * Answers each request with the next of `steps`, and refuses any beyond them. A step may be a function of the
 * request's text. `requests` gathers those texts.
 */
export function scriptedModel() {
  const steps = [];
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const wire = Object.entries(WIRES).find(([ending]) => new URL(request.url).pathname.endsWith(ending))
      ?.[1];
    if (!wire || request.method !== "POST") return new Response(null, { status: 404 });
    const body = await request.text();
    requests.push(body);
    const next = steps.shift() ?? ENDED;
    const step = typeof next === "function" ? await next(body) : next;
    if (step.status) {
      return Response.json({ type: "error", error: step.error }, step);
    }
    const answer = wire(step, requests.length);
    return new Response(events(answer), {
      headers: { "content-type": "text/event-stream", ...step.headers },
    });
  });
  return { url: `http://127.0.0.1:${server.addr.port}`, steps, requests, close: () => server.shutdown() };
}
