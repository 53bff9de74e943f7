import { changeRoute, takeTokenFromUrl } from "../route";
import type { Daemon } from "./daemon";

/** Replaces the token, but only with one that the daemon accepts. */
export class TokenChange {
  /** Why the last token that was offered is not in use. */
  refusal = "";
  /** Rises with each offer and cancellation, so that a late answer changes nothing. */
  private attempt = 0;

  constructor(private readonly daemon: Daemon) {}

  /** Leaves the token page if the token is good, and otherwise opens it. */
  async offer(token: string): Promise<void> {
    const attempt = ++this.attempt;
    const refusal = await this.daemon.access.check(token);
    if (attempt !== this.attempt) return;
    this.refusal = refusal;
    if (!refusal) this.daemon.useToken(token);
    changeRoute({ access: refusal ? "" : undefined });
  }

  /** Offers the token that the page's address brings, if it brings one. */
  followLink(): void {
    const token = takeTokenFromUrl();
    if (token !== undefined) void this.offer(token);
  }

  cancel(): void {
    this.attempt++;
  }
}
