import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';

/** A piece of GitHub's JSON. The description checks its shape, where the compiler cannot. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Json = Record<string, any>;

const description: Json = createRequire(import.meta.url)('@octokit/openapi/generated/api.github.com.json');
const ajv = new Ajv({ strict: false, validateSchema: false, logger: false, code: { optimize: false } });
addFormats.default(ajv);

/** One operation of GitHub's published OpenAPI description, named as in `GET /repos/{owner}/{repo}`. */
export class Operation {
  readonly #operation: Json;

  constructor(route: string) {
    const [method, path] = route.split(' ');
    this.#operation = description.paths[path!]?.[method!.toLowerCase()];
    if (!this.#operation) throw new Error(`GitHub's description has no ${route}`);
  }

  /** The description's first example of a good reply, or of one entry where the reply is a list. */
  example(): Json {
    const reply = resolve(Object.values<Json>(this.#operation.responses)[0]!);
    const { value } = resolve(Object.values<Json>(reply.content['application/json'].examples)[0]!);
    return Array.isArray(value) ? value[0] : value;
  }

  requestProblems(params: Json, query: Json, body: Json | undefined): string[] {
    const parameters: Json[] = (this.#operation.parameters ?? []).map(resolve);
    const problems = Object.entries({ ...params, ...query }).flatMap(([name, text]) => {
      const schema = parameters.find((parameter) => parameter.name === name)?.schema;
      if (!schema) return [`there is no parameter ${name}`];
      return problemsOf(name, schema, schema.type === 'integer' ? Number(text) : text);
    });
    const { requestBody } = this.#operation;
    if (body === undefined) return requestBody?.required ? [...problems, 'the body is missing'] : problems;
    if (!requestBody) return [...problems, 'it takes no body'];
    const { schema } = requestBody.content['application/json'];
    const unknown = Object.keys(body).filter((key) => schema.properties && !(key in schema.properties));
    return [
      ...problems,
      ...unknown.map((key) => `there is no field ${key}`),
      ...problemsOf('body', schema, body),
    ];
  }

  /** Any operation can fail, though the description lists only some of the ways. */
  replyProblems(status: number, body: unknown): string[] {
    if (status === 204 && this.#operation.responses[status]) return [];
    const listed = resolve(this.#operation.responses[status] ?? {}).content?.['application/json']?.schema;
    const schema = listed ?? (status >= 400 ? description.components.schemas['basic-error'] : undefined);
    return schema ? problemsOf('reply', schema, body) : [`it never answers ${status}`];
  }
}

function problemsOf(name: string, schema: Json, value: unknown): string[] {
  const validate = ajv.compile(jsonSchemaOf(schema));
  return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar: name })];
}

const converted = new Map<Json, Json>();
const added = new Set<string>();

/** OpenAPI 3.0's `nullable` is not JSON Schema. Only the schemas that this one refers to are loaded. */
function jsonSchemaOf(schema: Json): Json {
  const convert = (_key: string, value: Json | null) => {
    if (typeof value?.$ref === 'string') {
      const id = `github:${value.$ref.split('/').at(-1)}`;
      if (!added.has(id)) {
        added.add(id);
        ajv.addSchema({ allOf: [jsonSchemaOf(resolve(value))] }, id);
      }
      return { $ref: id };
    }
    if (typeof value?.nullable !== 'boolean') return value;
    const { nullable, ...rest } = value;
    return nullable ? { anyOf: [{ type: 'null' }, rest] } : rest;
  };
  if (!converted.has(schema)) {
    converted.set(schema, JSON.parse(JSON.stringify(schema), convert));
  }
  return converted.get(schema)!;
}

function resolve(value: Json): Json {
  const path: string[] | undefined = value.$ref?.split('/').slice(1);
  return path ? path.reduce((parent, key) => parent[key], description) : value;
}
