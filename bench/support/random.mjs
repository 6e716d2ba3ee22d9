import { createHash } from 'node:crypto';

/** Choices that depend on the seed text alone. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = createHash('sha256').update(seed).digest().readUInt32BE();
  }

  int(least, most) {
    // A linear congruential generator, whose high bits are the good ones.
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return least + Math.floor((this.#state / 2 ** 32) * (most - least + 1));
  }

  pick(list) {
    return list[this.int(0, list.length - 1)];
  }

  shuffled(list) {
    const rest = [...list];
    return list.map(() => rest.splice(this.int(0, rest.length - 1), 1)[0]);
  }
}
