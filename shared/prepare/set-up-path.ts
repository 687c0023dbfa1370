/** Where a build asks its gateway to set up a repository. */
export const SET_UP_PATH = '/set-up';
