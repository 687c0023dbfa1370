// The providers' errors, in the words of their documentation and of public reports.

const anthropic = (status: number, type: string, message: string, code?: string) => ({
  status,
  error: { type, message, ...(code && { details: { error_code: code } }) },
});

export const ANTHROPIC_ERRORS = {
  monthlyCap: anthropic(
    429,
    'rate_limit_error',
    'You have reached your API usage limits: your organization has crossed its monthly API usage threshold.',
    'enforced_spend_limit_reached',
  ),
  contractCap: anthropic(429, 'rate_limit_error', 'Spend limit reached.', 'contract_spend_limit_reached'),
  ownCap: anthropic(400, 'invalid_request_error', 'You have reached your specified API usage limits.'),
  noCredit: anthropic(400, 'invalid_request_error', 'Your credit balance is too low to access the API.'),
  billing: anthropic(402, 'billing_error', 'There is an issue with your payment information.'),
  creditsRequired: anthropic(
    429,
    'rate_limit_error',
    'Usage credits are required for long context requests.',
  ),
  extraUsage: anthropic(429, 'rate_limit_error', 'Extra usage is required for long context requests.'),
  perMinute: anthropic(429, 'rate_limit_error', "This request would exceed your organization's rate limit."),
};

const TPM = 'gpt-6.2-sol in organization org-1 on tokens per min (TPM): Limit 30000';

export const OPENAI_ERRORS = {
  tooLarge: {
    status: 429,
    code: 'rate_limit_exceeded',
    message: `Request too large for ${TPM}, Requested 40000. The input or output tokens must be reduced.`,
  },
  projectCap: { status: 429, code: 'project_spend_limit_exceeded', message: 'The spend limit is reached.' },
  noCredit: { status: 429, code: 'credit_balance_exhausted', message: 'You have no credits left.' },
  noQuota: { status: 429, code: 'insufficient_quota', message: 'You exceeded your current quota.' },
  perMinute: {
    status: 429,
    code: 'rate_limit_exceeded',
    message: `Rate limit reached for ${TPM}, Used 29000, Requested 2000. Please try again in 1.574s.`,
  },
  overloaded: { status: 503, code: 'server_is_overloaded', message: 'Our servers are overloaded.' },
};

/** Vertex AI says the same of a quota of 0 as of one that is used up for this minute. */
export const VERTEX_QUOTA = {
  status: 429,
  error: {
    status: 'RESOURCE_EXHAUSTED',
    message:
      'Quota exceeded for aiplatform.googleapis.com/online_prediction_requests_per_base_model with base model: ' +
      'anthropic-claude-haiku-4-5. Please submit a quota increase request.',
  },
};
