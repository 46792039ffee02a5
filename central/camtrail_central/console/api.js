/**
 * @typedef {{camera: string, start: string, end: string, person: ?number, track: number, ended: boolean}} Sighting
 * @typedef {Sighting & {score: number}} Hit
 * @typedef {{person: number, start: string, end: string, cameras: string[], count: number, sightings: Sighting[]}} Person
 */

export class SignedOut extends Error {}

/**
 * @param {string} path under /api/
 * @param {RequestInit} [options]
 */
export async function call(path, options) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("Central does not answer. What is shown here may be out of date.");
  });
  if (response.status === 401) {
    throw new SignedOut(
      "Open the sign-in link that Camtrail printed when it started. " +
        "For a new link, run: camtrail central login",
    );
  }
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw new Error(typeof detail === "string" ? detail : `Central answered ${response.status}.`);
  }
  return response.status === 204 ? null : response.json();
}
