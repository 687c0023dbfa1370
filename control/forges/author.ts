/** Who wrote a comment or set a label. Both are undefined for an account that is deleted. */
export interface Author {
  login: string | undefined;
  /** The forge's id, which never passes to another person. */
  account: string | undefined;
}

/** GitHub and Gitea describe a user alike. */
export function authorOf(user: { id: number | bigint; login: string } | null | undefined): Author {
  return { login: user?.login, account: user?.id.toString() };
}
