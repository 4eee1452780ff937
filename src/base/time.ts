export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const startOfUtcDay = (time: number) => time - (time % DAY);

/** The wait after the nth failure in a row. */
export const backoff = (failures: number, firstWait: number) => Math.min(firstWait * 3 ** (failures - 1), 5 * MINUTE);

export function duration(milliseconds: number): string {
  const seconds = Math.max(1, Math.round(milliseconds / SECOND));
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export const utcMinute = (time: number) => `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
