import type { Access } from "./access";

/** The body of an answer, or else the reason for a refusal. */
export interface Answer {
  text: string;
  error: string;
  /** 0 if there was no answer. */
  status: number;
}

/** Makes an HTTP request of the daemon. `path` is relative to the page, as in "api/streams". */
export async function callApi(
  access: Access,
  method: string,
  path: string,
  body?: object,
): Promise<Answer> {
  try {
    const options = { method, headers: access.headers(), body: body && JSON.stringify(body) };
    const response = await fetch(new URL(path, location.href), options);
    const text = await response.text();
    const { ok, status } = response;
    if (ok) return { text, error: "", status };
    return { text: "", error: text.trim() || `The daemon answered ${status}.`, status };
  } catch {
    return { text: "", error: "The daemon is not connected.", status: 0 };
  }
}

export function streamPath(stream: string, action?: string): string {
  return `api/streams/${encodeURIComponent(stream)}${action ? `/${action}` : ""}`;
}
