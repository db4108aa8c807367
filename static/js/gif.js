// Writes a looping GIF89a. It is done in the browser so that any scene can be saved as it is
// drawn, and so that the server, which other people are waiting for, does none of the work.

const CLEAR = 256;
const END = 257;
const MOST_CODES = 4096;
const SAMPLES = 8; // The frames from which the palette is chosen.

const word = (value) => [value & 255, value >> 8];
const ascii = (text) => [...text].map((letter) => letter.charCodeAt(0));
const binOf = (data, i) => ((data[i] >> 3) << 10) | ((data[i + 1] >> 3) << 5) | (data[i + 2] >> 3);

// picture(number) gives each of the count frames as ImageData.
export async function encodeGif(picture, count, rate) {
  const samples = Array.from({ length: SAMPLES }, (_, k) => picture(Math.floor((k * count) / SAMPLES)));
  const palette = commonColours(samples);
  const size = [...word(samples[0].width), ...word(samples[0].height)];
  const loop = [0x21, 0xff, 11, ...ascii("NETSCAPE2.0"), 3, 1, 0, 0, 0];
  const parts = [[...ascii("GIF89a"), ...size, 0xf7, 0, 0, ...palette.flat(), ...loop]];
  const nearest = new Int16Array(1 << 15).fill(-1);
  for (let number = 0; number < count; number++) {
    const delay = [0x21, 0xf9, 4, 0, ...word(Math.round(100 / rate)), 0, 0];
    const bytes = compress(indices(picture(number).data, palette, nearest));
    parts.push([...delay, 0x2c, 0, 0, 0, 0, ...size, 0, 8]);
    for (let at = 0; at < bytes.length; at += 255) {
      const block = bytes.slice(at, at + 255);
      parts.push([block.length, ...block]);
    }
    parts.push([0]);
    if (number % 10 === 0) await new Promise((resolve) => setTimeout(resolve));
  }
  return new Blob([Uint8Array.from([...parts, [0x3b]].flat())], { type: "image/gif" });
}

// The mean colours of the 256 fullest bins, so that flat areas keep their own.
function commonColours(pictures) {
  const bins = Array.from({ length: 1 << 15 }, () => [0, 0, 0, 0]);
  for (const { data } of pictures) {
    for (let i = 0; i < data.length; i += 4) {
      const sums = bins[binOf(data, i)];
      for (let channel = 0; channel < 3; channel++) sums[channel] += data[i + channel];
      sums[3]++;
    }
  }
  const fullest = bins.sort((a, b) => b[3] - a[3]).slice(0, 256);
  return fullest.map((sums) => sums.slice(0, 3).map((sum) => Math.round(sum / (sums[3] || 1))));
}

function indices(data, palette, nearest) {
  const found = new Uint8Array(data.length / 4);
  for (let i = 0; i < data.length; i += 4) {
    const bin = binOf(data, i);
    if (nearest[bin] < 0) {
      const distances = palette.map(([r, g, b]) => Math.hypot(r - data[i], g - data[i + 1], b - data[i + 2]));
      nearest[bin] = distances.indexOf(Math.min(...distances));
    }
    found[i / 4] = nearest[bin];
  }
  return found;
}

// LZW, with codes that grow from 9 to 12 bits.
function compress(pixels) {
  const bytes = [];
  const table = new Uint16Array(MOST_CODES * 256); // By a string's code and the next pixel.
  let [next, width, held, bits] = [END + 1, 9, 0, 0];
  const emit = (code) => {
    held |= code << bits;
    for (bits += width; bits >= 8; bits -= 8, held >>= 8) bytes.push(held & 255);
    if (next >= 1 << width && width < 12) width++;
  };
  emit(CLEAR);
  let string = pixels[0];
  for (let i = 1; i < pixels.length; i++) {
    const longer = (string << 8) | pixels[i];
    if (table[longer]) {
      string = table[longer];
      continue;
    }
    emit(string);
    if (next < MOST_CODES) {
      table[longer] = next++;
    } else {
      emit(CLEAR);
      table.fill(0);
      [next, width] = [END + 1, 9];
    }
    string = pixels[i];
  }
  emit(string);
  emit(END);
  if (bits) bytes.push(held);
  return bytes;
}
