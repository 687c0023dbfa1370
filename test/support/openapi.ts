export type Operation = Awaited<ReturnType<typeof operationsAt>>[number];

/** Every operation in the OpenAPI document of this server. */
export async function operationsAt(url: string) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  return Object.keys(paths).flatMap((path) =>
    Object.keys(paths[path]).map((verb) => {
      const { security, parameters = [], requestBody, responses, ...rest } = paths[path][verb];
      const method = verb.toUpperCase();
      const query = parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => name);
      return {
        name: `${method} ${path.replace(/{(\w+)}/g, ':$1')}`,
        method,
        path,
        security,
        permission: rest['x-permission'],
        requestBody,
        reply: responses[200]?.content['application/json']?.schema,
        isPaged: query.includes('limit') && query.includes('after'),
        /** Takes the values that the operation has parameters for. */
        urlWith: (values: object) => {
          const filled = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(values[name]));
          const search = new URLSearchParams(Object.entries(values).filter(([name]) => query.includes(name)));
          return `${url}${filled}?${search.toString()}`;
        },
      };
    }),
  );
}
