/** As in 1:02.500, or 1:00:02.500. */
export function clockText(seconds: number): string {
  const ms = Math.round(1000 * seconds);
  const [hours, minutes] = [Math.floor(ms / 3_600_000), Math.floor(ms / 60_000) % 60];
  const rest = ((ms % 60_000) / 1000).toFixed(3).padStart(6, "0");
  return hours > 0 ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** Takes those, and seconds alone, as in "62.5" or "62,5 s". */
export function parseClock(text: string): number | undefined {
  const bare = text.trim().replace(/\s*s$/, "").replace(",", ".");
  if (!/^(\d+:){0,2}(\d+\.?\d*|\.\d+)$/.test(bare)) return undefined;
  return bare.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
}
