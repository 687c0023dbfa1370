/** Limits that short-lived processes check too. They stand apart from the schemas, since zod is slow to load. */
export const MAX_CHECK_ITEMS_BYTES = 1024 * 1024;
export const MAX_ARTIFACT_BYTES = 100 * 1024 * 1024;
/** For what a build has not pushed in one repository. */
export const MAX_CHECKPOINT_BYTES = 1024 * 1024 * 1024;
/** For the same, from a build that was started before an upgrade. */
export const MAX_PATCH_BYTES = 20 * 1024 * 1024;
export const MAX_ATTACHMENT_BYTES = 25 * 1024 * 1024;
export const MAX_ITEM_ATTACHMENTS = 100;
export const MAX_QUESTION_LENGTH = 4000;
export const MAX_OUTPUT_END_LENGTH = 2000;
export const MAX_PROOFS_CAUSE_LENGTH = 400;
export const MAX_TRANSCRIPT_PIECE_BYTES = 1024 * 1024;
/** For what is stored. Rows and cost come from all of a transcript regardless. */
export const MAX_ITEM_TRANSCRIPT_BYTES = 1024 * 1024 * 1024;
export const MAX_ITEM_SESSIONS = 1000;
/** A judge's wait for quota ends this long before the item key does, which leaves time for the checks and the release. */
export const QUOTA_MARGIN_MS = 10 * 60_000;
/** Enough for an item's 1,000 criteria of 4,000 characters. */
export const MAX_JSON_BYTES = 16 * 1024 * 1024;

/** Has room for three rows of 1,000 tests with their messages, and the paths of 50,000 test files. */
export const MAX_TEST_RESULTS_BYTES = 16 * 1024 * 1024;
/** A result has room for a full file of check items. */
export const MAX_RESULT_BYTES = 2 * MAX_CHECK_ITEMS_BYTES;
/** A runner sends this much of a log as it comes, and the end only when the step has ended. */
export const LIVE_LOG_BYTES = 6 * 1024 * 1024;

export const MAX_BATCH_ITEMS = 2000;
/** Of one factory. */
export const MAX_SCHEDULES = 200;

/** How long the control plane holds a request that waits for a change. Proxies allow a minute. */
export const MAX_HELD_MS = 20_000;
