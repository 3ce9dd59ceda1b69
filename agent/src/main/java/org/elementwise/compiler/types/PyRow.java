package org.elementwise.compiler.types;

import org.jspecify.annotations.Nullable;

/** PySpark's {@code Row}: a tuple with named fields. A subclass computes the fields lazily. */
public abstract class PyRow extends PyTuple {
  private final String[] fieldNames;

  protected PyRow(String[] fieldNames) {
    this.fieldNames = fieldNames;
  }

  @Override
  public abstract @Nullable Object get(int index);

  @Override
  public final int size() {
    return fieldNames.length;
  }

  public final String getFieldName(int index) {
    return fieldNames[index];
  }

  /** Returns the index of the first field called {@code name}, or -1 if there is none. */
  public final int findFieldIndex(String name) {
    for (int index = 0; index < fieldNames.length; index++) {
      // A String caches its hash code, so comparing it first rejects other names cheaply.
      if (fieldNames[index].hashCode() == name.hashCode() && fieldNames[index].equals(name)) {
        return index;
      }
    }
    return -1;
  }
}
