package org.elementwise.compiler.intrinsics;

import java.util.Iterator;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyRow;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyView;
import org.jspecify.annotations.Nullable;

/** {@linkplain Intrinsic Intrinsics} for {@code dict}. */
public final class DictOps {
  private static final Object MISSING = new Object();

  private DictOps() {}

  /** Evaluates a dict literal. The operands are alternating keys and values. */
  @Intrinsic("dict literal")
  public static PyDict buildDict(@Nullable Object... keysAndValues) {
    PyDict dict = dict();
    for (int index = 0; index < keysAndValues.length; index += 2) {
      dict.put(keysAndValues[index], keysAndValues[index + 1]);
    }
    return dict;
  }

  @Intrinsic("dict")
  public static PyDict dict() {
    return new PyDict();
  }

  /** Builds a dict from {@code source}, which is a dict or an iterable of (key, value) pairs. */
  @Intrinsic("dict")
  public static PyDict dict(@Nullable Object source) {
    // Python treats any object with a `keys` attribute as a mapping, and a Row may have that field.
    Fallback.require(!(source instanceof PyRow));
    PyDict dict = dict();
    Iterator<?> pairs = IterationOps.iter(source instanceof PyDict other ? other.items() : source);
    for (int pairCount = 0; pairs.hasNext(); pairCount++) {
      Fallback.require(pairCount < Fallback.MAX_ITEM_COUNT);
      PyTuple pair = SequenceOps.unpack(pairs.next(), 2);
      dict.put(pair.get(0), pair.get(1));
    }
    return dict;
  }

  /**
   * A type guard: any operand but a dict has no overload, and so {@linkplain Fallback falls back}
   * to Python. The compiler emits this guard for the receiver of a bound method, as in {@code
   * max(items, key=table.get)}: Python looks the method up, and may raise AttributeError, even if
   * it never calls the method.
   */
  @Intrinsic("require dict")
  public static boolean requireDict(PyDict unused) {
    return true;
  }

  @Intrinsic("[]")
  public static @Nullable Object getItem(PyDict dict, @Nullable Object key) {
    Object value = dict.getOrDefault(key, MISSING);
    ErrorClass.KEY_ERROR.raiseIf(value == MISSING);
    return value;
  }

  @Intrinsic("[]=")
  public static void setItem(PyDict dict, @Nullable Object key, @Nullable Object value) {
    dict.put(key, value);
  }

  @Intrinsic("in")
  public static boolean contains(PyDict dict, @Nullable Object key) {
    return dict.containsKey(key);
  }

  /** Tests membership in a dict view or a range. */
  @Intrinsic("in")
  public static boolean contains(PyView view, @Nullable Object item) {
    return view.contains(item);
  }

  @Intrinsic("dict.get")
  public static @Nullable Object get(PyDict dict, @Nullable Object key) {
    return dict.getOrDefault(key, null);
  }

  @Intrinsic("dict.get")
  public static @Nullable Object get(
      PyDict dict, @Nullable Object key, @Nullable Object defaultValue) {
    return dict.getOrDefault(key, defaultValue);
  }

  @Intrinsic(value = "dict.pop", mutatesReceiver = true)
  public static @Nullable Object pop(PyDict dict, @Nullable Object key) {
    return pop(dict, key, Omitted.VALUE);
  }

  @Intrinsic(value = "dict.pop", mutatesReceiver = true)
  public static @Nullable Object pop(
      PyDict dict, @Nullable Object key, @Nullable Object defaultValue) {
    Object value = dict.getOrDefault(key, defaultValue);
    ErrorClass.KEY_ERROR.raiseIf(value == Omitted.VALUE);
    dict.remove(key);
    return value;
  }

  /** Evaluates {@code del dict[key]}. */
  @Intrinsic("del []")
  public static void deleteItem(PyDict dict, @Nullable Object key) {
    var _ = pop(dict, key);
  }

  @Intrinsic(value = "dict.setdefault", mutatesReceiver = true)
  public static @Nullable Object setDefault(
      PyDict dict, @Nullable Object key, @Nullable Object defaultValue) {
    Object value = dict.getOrDefault(key, defaultValue);
    dict.put(key, value);
    return value;
  }

  @Intrinsic("dict.copy")
  public static PyDict copy(PyDict dict) {
    return dict.copy(value -> value);
  }

  @Intrinsic("builtins.dict.fromkeys")
  public static PyDict fromKeys(@Nullable Object keys) {
    return fromKeys(keys, null);
  }

  @Intrinsic("builtins.dict.fromkeys")
  public static PyDict fromKeys(@Nullable Object keys, @Nullable Object value) {
    PyDict dict = dict();
    IterationOps.toList(keys).forEach(key -> dict.put(key, value));
    return dict;
  }

  @Intrinsic("dict.keys")
  public static PyView keys(PyDict dict) {
    return dict.keys();
  }

  @Intrinsic("dict.values")
  public static PyView values(PyDict dict) {
    return dict.values();
  }

  @Intrinsic("dict.items")
  public static PyView items(PyDict dict) {
    return dict.items();
  }

  @Intrinsic(value = "dict.update", copiedOperandIndex = 1)
  public static void update(PyDict dict, PyDict source) {
    source.keys().forEach(key -> dict.put(key, source.getOrDefault(key, null)));
  }
}
