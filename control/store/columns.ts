/** SQLite has no booleans. */
export type Flag = 0 | 1;
/** ISO 8601 in UTC, which sorts as text. */
export type Time = string;
export type Json = string;
