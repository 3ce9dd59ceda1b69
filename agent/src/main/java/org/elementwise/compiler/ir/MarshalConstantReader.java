package org.elementwise.compiler.ir;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.elementwise.compiler.intrinsics.SequenceOps;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PySet;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyType;
import org.elementwise.python.protocol.MarshalFormat;
import org.jspecify.annotations.Nullable;

/**
 * Reads a UDF's constant pool or IR from Python's {@code marshal} format. Each value becomes an
 * instance of the Java class of its {@link PyType}.
 *
 * <p>The character literals are the type codes in CPython's {@code marshal.c}.
 */
public final class MarshalConstantReader {
  /** Python's {@code Ellipsis}, which starts a tuple that {@link ObjectConstants} converts. */
  private static final Object OBJECT_MARKER = new Object();

  private final ByteBuffer buffer;

  private MarshalConstantReader(byte[] bytes) {
    buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Returns the items of a marshalled list or tuple.
   *
   * @throws UnsupportedUdfException if a compiled UDF cannot represent one of the values
   */
  public static List<?> readSequence(byte[] marshalledSequence) {
    try {
      MarshalConstantReader reader = new MarshalConstantReader(marshalledSequence);
      return (List<?>) Objects.requireNonNull(reader.readValue(reader.buffer.get()));
    } catch (UnsupportedUdfException e) {
      throw e;
    } catch (RuntimeException e) {
      // For example, PyDict and PySet throw for a key that is NaN, a nested tuple or a frozenset.
      throw new UnsupportedUdfException(
          "a constant is out of range, or has an unsupported dict key or set item");
    }
  }

  private @Nullable Object readValue(byte tag) {
    return switch (tag) {
      case 'N' -> null;
      case 'T', 'F' -> tag == 'T';
      case 'i', 'l' -> readInteger(tag);
      case 'g' -> buffer.getDouble();
      case '[' -> SequenceOps.buildList(readItems());
      case '(' -> readTuple();
      case '.' -> OBJECT_MARKER;
      case 's' -> readBytes();
      case '<', '>' -> new PySet(new PyTuple(readItems()), /* isFrozen= */ tag == '>');
      case '{' -> readDict();
      default -> readString(tag);
    };
  }

  private long readInteger(byte tag) {
    try {
      return MarshalFormat.readLong(tag, buffer);
    } catch (MarshalFormat.TypeMismatchException e) {
      throw new UnsupportedUdfException("a constant has an int outside the 64-bit range");
    }
  }

  private String readString(byte tag) {
    try {
      return MarshalFormat.readString(tag, buffer).toString();
    } catch (MarshalFormat.TypeMismatchException e) {
      throw new UnsupportedUdfException("a constant has a surrogate");
    }
  }

  private PyBytes readBytes() {
    byte[] data = new byte[buffer.getInt()];
    buffer.get(data);
    return PyBytes.of(data);
  }

  private Object readTuple() {
    PyTuple tuple = new PyTuple(readItems());
    return !tuple.isEmpty() && tuple.get(0) == OBJECT_MARKER
        ? ObjectConstants.createObject(
            (String) Objects.requireNonNull(tuple.get(1)), tuple.subList(2, tuple.size()))
        : tuple;
  }

  private @Nullable Object[] readItems() {
    @Nullable Object[] items = new Object[buffer.getInt()];
    Arrays.setAll(items, _ -> readValue(buffer.get()));
    return items;
  }

  /** Reads keys and values in turn, up to the terminator tag {@code '0'}. */
  private PyDict readDict() {
    PyDict dict = new PyDict();
    for (byte keyTag; (keyTag = buffer.get()) != '0'; ) {
      dict.put(readValue(keyTag), readValue(buffer.get()));
    }
    return dict;
  }
}
