/** What is on show, kept in the URL's fragment. Without a stream it is the grid. */
export interface Route {
  stream?: string;
  /** One of the stream's outputs; its usual one when absent. */
  output?: string;
  asksForToken?: boolean;
}

export function currentRoute(): Route {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    stream: fields.get("stream") ?? undefined,
    output: fields.get("output") ?? undefined,
    asksForToken: fields.has("access"),
  };
}

export function linkTo({ stream, output, asksForToken }: Route): string {
  const fields = new URLSearchParams();
  if (stream !== undefined) fields.set("stream", stream);
  if (output !== undefined) fields.set("output", output);
  if (asksForToken) fields.set("access", "");
  return `#${fields.toString()}`;
}

/** A link may bring a token, as #token= or ?token=. It is taken out of the address bar. */
export function takeTokenFromUrl(): string | undefined {
  // In a token, '+' does not stand for a space.
  const text = `${location.hash.slice(1)}&${location.search.slice(1)}`.replaceAll("+", "%2B");
  const token = new URLSearchParams(text).get("token");
  if (token === null) return undefined;
  history.replaceState(null, "", location.pathname + linkTo(currentRoute()));
  return token;
}
