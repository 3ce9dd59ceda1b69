package org.elementwise.compiler.types;

import org.jspecify.annotations.Nullable;

/**
 * Python's {@code re.Match}.
 *
 * @param offsets the start and the end of each group in {@code text}, or -1 if it did not match
 */
public record PyMatch(PyPattern pattern, String text, int[] offsets) implements PyObject {
  public int getStartOffset(@Nullable Object group) {
    return offsets[2 * pattern.resolveGroup(group)];
  }

  public int getEndOffset(@Nullable Object group) {
    return offsets[2 * pattern.resolveGroup(group) + 1];
  }

  /** Returns the text of {@code group}, a name or a number, or null if it did not match. */
  public @Nullable String getGroup(@Nullable Object group) {
    int index = 2 * pattern.resolveGroup(group);
    return offsets[index] < 0 ? null : text.substring(offsets[index], offsets[index + 1]);
  }

  @Override
  public boolean isTruthy() {
    return true;
  }
}
