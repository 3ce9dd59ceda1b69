package org.elementwise.python.codec;

import static org.elementwise.python.protocol.MarshalFormat.requireMatch;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.elementwise.python.protocol.MarshalFormat;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.PhysicalType;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Decodes results in Python's {@code marshal} format, which Python writes in one fast pass, with a
 * type tag on each value. Nothing is coerced: a value that does not exactly match its declared type
 * causes a {@link MarshalFormat.TypeMismatchException}.
 *
 * <p>UDFs that are compiled to JVM bytecode ({@code ResultConverter}), and folds and sorts that run
 * in Python ({@code type_check.py}), apply the same rules to their own representations. {@code
 * ExactTypeRulesTest} runs all three on the same test cases.
 */
public final class MarshalResultDecoder {
  private interface ValueReader {
    /** Reads the value that follows {@code tag} into row {@code rowId} of {@code target}. */
    void readValue(byte tag, ValueVector target, int rowId);
  }

  private final ByteBuffer in;

  private MarshalResultDecoder(ByteBuffer buffer) {
    in = buffer.order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns a row for each item of the marshalled list in {@code buffer}. */
  public static ValueVector decodeList(DataType itemType, ByteBuffer buffer) {
    MarshalResultDecoder decoder = new MarshalResultDecoder(buffer);
    return decoder.readList(
        buffer.get(), new ValueVector(itemType, 0), decoder.createReader(itemType, true));
  }

  /** Returns the list's items, in a new vector with the type of {@code prototype}. */
  private ValueVector readList(byte tag, ValueVector prototype, ValueReader itemReader) {
    requireMatch(tag == MarshalFormat.TYPE_LIST);
    ValueVector items = prototype.newVectorOfSameType(in.getInt());
    for (int rowId = 0; rowId < items.getRowCount(); rowId++) {
      itemReader.readValue(in.get(), items, rowId);
    }
    return items;
  }

  private ValueReader createReader(DataType type, boolean nullable) {
    ValueReader nonNullReader = createNonNullReader(type);
    return (tag, target, rowId) -> {
      if (tag == MarshalFormat.TYPE_NONE) {
        requireMatch(nullable);
        target.setNull(rowId);
      } else {
        nonNullReader.readValue(tag, target, rowId);
      }
    };
  }

  private ValueReader createNonNullReader(DataType type) {
    PhysicalType physicalType = PhysicalType.of(type);
    return switch (physicalType) {
      case BOOLEAN -> (tag, target, rowId) -> target.setBits(rowId, decodeBooleanBits(tag));
      case BYTE, SHORT, INT, LONG ->
          (tag, target, rowId) ->
              target.setBits(rowId, narrowNumber(MarshalFormat.readLong(tag, in), physicalType));
      case FLOAT, DOUBLE ->
          (tag, target, rowId) ->
              target.setBits(rowId, narrowNumber(readDoubleBits(tag), physicalType));
      case OBJECT -> createObjectReader(type);
    };
  }

  private ValueReader createObjectReader(DataType type) {
    return switch (type) {
      case ArrayType arrayType -> createArrayReader(arrayType);
      case MapType mapType -> createMapReader(mapType);
      case StructType structType -> createStructReader(structType);
      case DecimalType decimalType ->
          (tag, target, rowId) -> target.setValue(rowId, readDecimal(tag, decimalType));
      case BinaryType _ -> (tag, target, rowId) -> target.setValue(rowId, readBinary(tag));
      default -> (tag, target, rowId) -> target.setValue(rowId, MarshalFormat.readString(tag, in));
    };
  }

  private ValueReader createArrayReader(ArrayType type) {
    ValueVector prototype = new ValueVector(type.elementType(), 0);
    ValueReader elementReader = createReader(type.elementType(), type.containsNull());
    return (tag, target, rowId) -> {
      ValueVector elements = readList(tag, prototype, elementReader);
      target.setValue(rowId, elements.toArrayData(0, elements.getRowCount()));
    };
  }

  private ValueReader createMapReader(MapType type) {
    ValueReader keyReader = createReader(type.keyType(), false);
    ValueReader valueReader = createReader(type.valueType(), type.valueContainsNull());
    ValueVector keyScratch = new ValueVector(type.keyType(), 1);
    ValueVector valueScratch = new ValueVector(type.valueType(), 1);
    return (tag, target, rowId) -> {
      requireMatch(tag == MarshalFormat.TYPE_DICT);
      List<@Nullable Object> keys = new ArrayList<>();
      List<@Nullable Object> values = new ArrayList<>();
      for (byte keyTag; (keyTag = in.get()) != MarshalFormat.TYPE_NULL; ) {
        keys.add(readBoxed(keyReader, keyTag, keyScratch));
        values.add(readBoxed(valueReader, in.get(), valueScratch));
      }
      target.setValue(
          rowId,
          new ArrayBasedMapData(
              new GenericArrayData(keys.toArray()), new GenericArrayData(values.toArray())));
    };
  }

  private ValueReader createStructReader(StructType type) {
    List<ValueReader> fieldReaders =
        Stream.of(type.fields())
            .map(field -> createReader(field.dataType(), field.nullable()))
            .toList();
    List<ValueVector> fieldScratches =
        DataTypeUtils.getChildTypes(type).stream()
            .map(fieldType -> new ValueVector(fieldType, 1))
            .toList();
    return (tag, target, rowId) -> {
      requireMatch(tag == MarshalFormat.TYPE_TUPLE && in.getInt() == fieldReaders.size());
      @Nullable Object[] values = new Object[fieldReaders.size()];
      for (int i = 0; i < values.length; i++) {
        values[i] = readBoxed(fieldReaders.get(i), in.get(), fieldScratches.get(i));
      }
      target.setValue(rowId, new GenericInternalRow(values));
    };
  }

  /** Returns one value as a Catalyst object, by reading it into the one row of {@code scratch}. */
  private static @Nullable Object readBoxed(ValueReader reader, byte tag, ValueVector scratch) {
    reader.readValue(tag, scratch, 0);
    return scratch.getValue(0);
  }

  /**
   * Narrows a long, or the bits of a double, to {@code physicalType}, which it must not overflow.
   */
  private static long narrowNumber(long bits, PhysicalType physicalType) {
    requireMatch(physicalType.isInRange(bits));
    return physicalType.roundToPrecision(bits);
  }

  private static long decodeBooleanBits(byte tag) {
    requireMatch(tag == MarshalFormat.TYPE_TRUE || tag == MarshalFormat.TYPE_FALSE);
    return tag == MarshalFormat.TYPE_TRUE ? 1 : 0;
  }

  private long readDoubleBits(byte tag) {
    requireMatch(tag == MarshalFormat.TYPE_BINARY_FLOAT);
    return in.getLong();
  }

  private byte[] readBinary(byte tag) {
    requireMatch(tag == MarshalFormat.TYPE_STRING);
    byte[] bytes = new byte[in.getInt()];
    in.get(bytes);
    return bytes;
  }

  /**
   * Accepts only a decimal that fits {@code type} unrounded, since rounding varies by eval type.
   */
  private Decimal readDecimal(byte tag, DecimalType type) {
    BigDecimal value = new BigDecimal(MarshalFormat.readString(tag, in).toString());
    requireMatch(
        value.scale() <= type.scale()
            && value.precision() - (long) value.scale() <= type.precision() - type.scale());
    return Decimal.apply(value, type.precision(), type.scale());
  }
}
