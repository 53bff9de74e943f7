const FIELDS = [
  "stream", "output", "beside", "map", "contrast", "marks", "zoom", "span", "quality", "access",
  "filter", "plots", "hide",
  "ids", "labels", "trails", "orbit",
  "view", "page", "of", "kind", "search",
] as const;

/** What is on show, kept in the URL's fragment. docs/reference/viewer.md explains each field. */
export type Route = Partial<Record<(typeof FIELDS)[number], string>>;

export function currentRoute(): Route {
  const fields = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((name) => [name, fields.get(name) ?? undefined]));
}

export function linkTo(route: Route): string {
  const fields = new URLSearchParams();
  for (const name of FIELDS) {
    const value = route[name];
    if (value !== undefined) fields.set(name, value);
  }
  return `#${fields.toString()}`;
}

/** A link to a stream, or without one to the grid. The grid's filter and view come along. */
export function linkToPage(stream?: string, more: Route = {}): string {
  const { quality, filter, view } = currentRoute();
  return linkTo({ stream, quality, filter, view, ...more });
}

/** Changes some fields, without a new step in the browser's history. */
export function changeRoute(change: Route): void {
  history.replaceState(null, "", linkTo({ ...currentRoute(), ...change }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The choice that a field names, or else the first. */
export function oneOf<Choice>(choices: readonly [Choice, ...Choice[]], field?: string): Choice {
  return choices.find((choice) => choice === field) ?? choices[0];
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
