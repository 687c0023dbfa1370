/** The report's figures in words, for the terminal and the page. */
import type { Budget, Figures } from '../schemas/report.ts';

function usdText(usd: number): string {
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

function shareText(share: number): string {
  return `${Math.round(share * 100)}%`;
}

function minutesText(minutes: number): string {
  const [size, unit] = minutes >= 2880 ? [1440, 'days'] : minutes >= 120 ? [60, 'h'] : [1, 'min'];
  return `${(minutes / size).toLocaleString('en', { maximumFractionDigits: 1 })} ${unit}`;
}

function countText(count: number): string {
  return count.toLocaleString('en');
}

export interface Measure {
  key: keyof Figures;
  label: string;
  text: (value: number) => string;
}

export const MEASURES: Measure[] = [
  { key: 'merged', label: 'Items merged', text: countText },
  { key: 'passedFirstBuildShare', label: 'Passed at the first build', text: shareText },
  { key: 'costPerMergedUsd', label: 'Cost per merged item', text: usdText },
  { key: 'medianMinutesToMerge', label: 'Median time to merge', text: minutesText },
  { key: 'items', label: 'Items made', text: countText },
  { key: 'costUsd', label: 'Cost', text: usdText },
];

export function measureText({ key, text }: Measure, figures: Figures): string {
  return figures[key] === null ? 'none' : text(figures[key]);
}

export function budgetText({ dailyUsd, spentUsd }: Budget): string {
  const spent = `The factory has spent ${usdText(spentUsd)} in the last 24 hours`;
  if (dailyUsd === null) return `${spent}, and has no daily budget.`;
  return `${spent}, of a daily budget of ${usdText(dailyUsd)}.${spentUsd >= dailyUsd ? ' No new agent starts until there is room.' : ''}`;
}
