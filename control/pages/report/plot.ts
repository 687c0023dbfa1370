import { measureText, type Measure } from '../../../shared/evidence/figures.ts';
import type { Report } from '../../../shared/schemas/report.ts';
import { html, type Html } from '../html.ts';

/** Each day is this wide in the drawing, which is stretched to fit. The labels are HTML, so that they keep their size. */
const STEP = 10;
const HEIGHT = 100;

/** A measure's figure for the whole period, above a bar for each day. */
export function plot(report: Report, measure: Measure): Html {
  const { key, label, text } = measure;
  const { days } = report;
  const top = key === 'passedFirstBuildShare' ? 1 : Math.max(0, ...days.map((day) => day[key] ?? 0));
  const bars = days.map((day, at) => {
    const value = day[key];
    // A day with a value of 0 keeps a sliver, which tells it from a day with none.
    const height = value === null ? 0 : Math.max(1, (value / (top || 1)) * HEIGHT);
    return html`<rect x="${at * STEP + 1}" y="${HEIGHT - height}" width="${STEP - 2}" height="${height}"
      ><title>${day.day}: ${measureText(measure, day)}</title></rect
    >`;
  });
  return html`<figure id="${key}" class="card plot">
    <figcaption><span class="notes">${label}</span> <b>${measureText(measure, report)}</b></figcaption>
    <div class="notes scale">${text(top)}</div>
    <svg
      viewBox="0 0 ${days.length * STEP} ${HEIGHT}"
      preserveAspectRatio="none"
      role="img"
      aria-label="${label}, for each day"
    >
      ${bars}
    </svg>
    <div class="notes axis"><span>${days[0]?.day}</span><span>${days.at(-1)?.day}</span></div>
  </figure>`;
}
