const line = (row: object) => `${JSON.stringify(row)}\n`;

/** For each agent: the lines of a turn that runs `command`, which prints `output`. Each turn costs the same. */
export const TURNS = {
  claude: (turn: number, command: string, output: string) =>
    line({
      type: 'assistant',
      message: {
        id: `msg_${turn}`,
        model: 'claude-sonnet-4-6',
        usage: {
          input_tokens: 0,
          output_tokens: 10,
          cache_read_input_tokens: 0,
          cache_creation_input_tokens: 0,
        },
        content: [{ type: 'tool_use', id: `toolu_${turn}`, name: 'Bash', input: { command } }],
      },
    }) +
    line({
      type: 'user',
      message: { content: [{ type: 'tool_result', tool_use_id: `toolu_${turn}`, content: output }] },
    }),
  codex: (turn: number, command: string, output: string) =>
    line({ type: 'response_item', payload: { type: 'function_call', call_id: `call_${turn}` } }) +
    line({
      type: 'event_msg',
      payload: {
        type: 'item_completed',
        thread_id: 's',
        started_at_ms: turn,
        item: {
          type: 'CommandExecution',
          id: `call_${turn}`,
          command: ['bash', '-lc', command],
          status: 'completed',
          exit_code: 0,
          aggregated_output: output,
        },
      },
    }) +
    line({
      type: 'token_usage_record',
      payload: {
        thread_id: 's',
        response_id: `resp_${turn}`,
        model: 'gpt-6.2-sol',
        usage: { input_tokens: 0, output_tokens: 10, cached_input_tokens: 0, cache_write_input_tokens: 0 },
      },
    }),
};
