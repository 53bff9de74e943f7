/** What is on show, kept in the URL's fragment. Without a stream it is the grid. */
export interface Route {
  stream?: string;
  /** One of the stream's outputs; its usual one when absent. */
  output?: string;
}

export function currentRoute(): Route {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { stream: fields.get("stream") ?? undefined, output: fields.get("output") ?? undefined };
}

export function linkTo({ stream, output }: Route): string {
  const fields = new URLSearchParams();
  if (stream !== undefined) fields.set("stream", stream);
  if (output !== undefined) fields.set("output", output);
  return `#${fields.toString()}`;
}
