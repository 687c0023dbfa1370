// Names are in camel case in the code, and in snake case in the database.
import { CamelCasePlugin, type PluginTransformQueryArgs, type RootOperationNode } from 'kysely';

/** Kysely's plugin copies each query to rename it, which costs more than most queries. So the compilers rename. */
class Names extends CamelCasePlugin {
  override transformQuery({ node }: PluginTransformQueryArgs): RootOperationNode {
    return node;
  }

  override snakeCase(name: string): string {
    return super.snakeCase(name);
  }
}

export const names: Names = new Names();
