# These take the place of jaq's definitions of the same names. Only this file can call a name that starts with `_`.

def _assign(paths; $value): _make_parents([path(paths)]) | paths = $value;
def _update(paths; f): _make_parents([path(paths)]) | paths |= f;
def del(paths): delpaths([path(paths)]);
def delpaths($paths): _delete($paths | unique);

def recurse: ..;
def flatten: flatten(64);
def sort: sort_by(.);
def IN(values): any(values == .; .);
def IN(source; values): any(source == values; .);

def has($key): _has($key | _index(.));
def contains($part): _charge_search($part) | _contains($part);
def indices($part): _charge_search($part) | _indices($part);
def explode: _charge_pieces | _explode;

def matches(re; flags): _split_at_matches(re; flags) | map(arrays);
def split_(re; flags): _split_at_matches(re; flags) | map(strings);
def test(re; flags): _split_at_matches(re; flags) | length > 1;
def sub(re; f; flags):
  reduce _split_at_matches(re; flags)[] as $part (""; . + ($part | if type == "array" then capture_of_match | f end));
