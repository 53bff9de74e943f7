/** What the daemon lets the present token do. */
export type Role = "none" | "view" | "control";

export const REFUSED = "The daemon does not accept this token.";

const STORAGE_KEY = "fovea.token";
const UNAUTHORIZED = 401;
const ANSWER_TIMEOUT_MS = 15_000;

/** A framed page may be denied any storage. The token then lasts as long as the page. */
function storage(): Storage | undefined {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

function headersFor(token: string): HeadersInit {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** The user's token, which is kept for as long as the tab. */
export class Access {
  token = storage()?.getItem(STORAGE_KEY) ?? "";
  /** Absent until the daemon has answered. */
  role?: Role;

  constructor(private readonly url: URL) {}

  setToken(token: string): void {
    this.token = token;
    this.role = undefined;
    storage()?.setItem(STORAGE_KEY, token);
  }

  headers(): HeadersInit {
    return headersFor(this.token);
  }

  /** A WebSocket can set no header but this one, and in its address a proxy would log the token. */
  subprotocols(): string[] {
    if (!this.token) return [];
    const escaped = encodeURIComponent(this.token).replaceAll("(", "%28").replaceAll(")", "%29");
    return [`fovea.token.${escaped}`];
  }

  /** Asks over HTTP, since a browser does not say why a WebSocket was refused. */
  async refresh(): Promise<void> {
    const { token } = this;
    const role = await this.ask(token).catch(() => undefined);
    if (token === this.token) this.role = role;
  }

  /** Why the daemon cannot be used with `token`, or "" if it can. */
  async check(token: string): Promise<string> {
    const role = await this.ask(token).catch(() => undefined);
    if (role === undefined) return "The daemon does not answer, so the token cannot be checked.";
    return role === "none" ? REFUSED : "";
  }

  private async ask(token: string): Promise<Role | undefined> {
    if (!/^[!-~]*$/.test(token)) return "none";
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    const response = await fetch(this.url, { headers: headersFor(token), signal });
    if (response.status === UNAUTHORIZED) return "none";
    return response.ok ? ((await response.json()) as { role: Role }).role : undefined;
  }
}
