// Short tones, for a viewer whose eyes are busy with the controls.

const TONES = { step: [660], fired: [660, 990], failed: [330, 220] };
const SECONDS = 0.09;
let audio;

export function play(name) {
  audio ??= new AudioContext();
  audio.resume();
  if (audio.state !== "running") return; // else the tones would all sound at the first click
  TONES[name].forEach((frequency, i) => {
    const tone = new OscillatorNode(audio, { frequency });
    tone.connect(new GainNode(audio, { gain: 0.15 })).connect(audio.destination);
    tone.start(audio.currentTime + i * SECONDS);
    tone.stop(audio.currentTime + (i + 1) * SECONDS);
  });
}
