/** A map that forgets its oldest entry when it is full. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  readonly #capacity: number;
  /** Kept between evictions, since a new iterator would first walk over every deleted entry. */
  #oldest: Iterator<Key> | undefined;
  #deletions = 0;

  constructor(capacity: number) {
    super();
    this.#capacity = capacity;
  }

  /** The value for `key`, which `make` supplies if there is none. */
  obtain(key: Key, make: () => Value): Value {
    let value = this.get(key);
    if (value === undefined) {
      value = make();
      if (this.size >= this.#capacity) this.delete((this.#oldest ??= this.keys()).next().value as Key);
      this.set(key, value);
    }
    return value;
  }

  override delete(key: Key): boolean {
    // An iterator at rest keeps alive every table that the map has rebuilt since it last moved. Letting it go once in
    // `capacity` deletions bounds those, and spreads the next one's walk over as many.
    if (++this.#deletions >= this.#capacity) this.#dropIterator();
    return super.delete(key);
  }

  override clear(): void {
    this.#dropIterator();
    super.clear();
  }

  #dropIterator(): void {
    this.#oldest = undefined;
    this.#deletions = 0;
  }
}
