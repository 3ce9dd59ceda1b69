package org.elementwise.compiler.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyRow;
import org.elementwise.compiler.types.PyType;
import org.elementwise.python.codec.PickleCodec;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.PhysicalType;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Converts Spark's internal values of one {@link DataType} to the Java objects that represent
 * Python values in a compiled UDF (see {@link PyType}). It {@linkplain Fallback falls back} to
 * Python for a value that is too large, or that Python would convert differently.
 */
public final class ArgumentConverter {
  private final DataType dataType;
  private final PyType pyType;
  private final PhysicalType physicalType;
  private final ArgumentConverter[] children;
  private final String[] fieldNames;
  private final boolean hasLazyFields;
  private final boolean isMutable;
  private final boolean isPickled;
  private final ExecutionBudget budget;
  private final ObjectConversions objectConversions;

  /**
   * Converted values are charged to {@code budget}, the limit on a UDF call's time and heap, as
   * they take more heap than Spark's internal values.
   */
  ArgumentConverter(DataType dataType, ConversionRules rules, ExecutionBudget budget) {
    objectConversions = new ObjectConversions(dataType, rules, budget);
    this.dataType = dataType;
    this.budget = budget;
    isPickled = rules.isPickled();
    pyType = toPyType(dataType);
    physicalType =
        DataTypeUtils.isScalarWithPythonSemantics(dataType)
            ? PhysicalType.of(dataType)
            : PhysicalType.OBJECT;
    children =
        DataTypeUtils.getChildTypes(dataType).stream()
            .map(childType -> new ArgumentConverter(childType, rules, budget))
            .toArray(ArgumentConverter[]::new);
    fieldNames = dataType instanceof StructType struct ? struct.fieldNames() : new String[0];
    // The Python worker converts all fields of a struct, and may raise for one, such as a date,
    // even if the UDF does not read it. Fields are therefore converted on first access only if
    // the struct contains nothing but booleans, integers, floats, strings of the default
    // collation, arrays and structs.
    hasLazyFields = DataTypeUtils.hasPythonSemantics(dataType);
    isMutable =
        pyType == PyType.LIST
            || pyType == PyType.DICT
            || Stream.of(children).anyMatch(child -> child.isMutable);
  }

  /**
   * Returns the Python type of the non-null values of {@code dataType}, which must be supported.
   */
  public static PyType toPyType(DataType dataType) {
    return switch (dataType) {
      case ArrayType _ -> PyType.LIST;
      case MapType _ -> PyType.DICT;
      case StructType _ -> PyType.ROW;
      case DateType _ -> PyType.DATE;
      case TimestampType _, TimestampNTZType _ -> PyType.DATETIME;
      case DecimalType _ -> PyType.DECIMAL;
      case BinaryType _ -> PyType.BYTES;
      case UserDefinedType<?> _ -> PyType.VECTOR;
      case BooleanType _ -> PyType.BOOL;
      case StringType _ -> PyType.STR;
      default -> DataTypeUtils.isFloatingPoint(dataType) ? PyType.FLOAT : PyType.INT;
    };
  }

  /** Returns true if the converted values contain a list or a dict. */
  boolean isMutable() {
    return isMutable;
  }

  /** Converts {@code value}, which must not be null or of a type that becomes a Python number. */
  Object convertValue(Object value) {
    return switch (pyType) {
      case STR -> convertString((UTF8String) value);
      case LIST -> convertArray((ArrayData) value);
      case DICT -> convertMap((MapData) value);
      case ROW -> convertStruct((InternalRow) value);
      default -> objectConversions.toPython(value);
    };
  }

  /** Returns an equal value that shares no list or dict with {@code convertedValue}. */
  @Nullable Object copyValue(@Nullable Object convertedValue) {
    if (!isMutable || convertedValue == null) {
      return convertedValue;
    } else if (convertedValue instanceof PyRow row) {
      return new LazyRow(fieldNames, ordinal -> children[ordinal].copyValue(row.get(ordinal)));
    } else if (convertedValue instanceof PyDict dict) {
      return dict.copy(children[1]::copyValue);
    }
    ArrayList<@Nullable Object> list = new ArrayList<>((List<?>) convertedValue);
    if (children[0].isMutable) {
      list.replaceAll(children[0]::copyValue);
    }
    return list;
  }

  /** Converts the element or field at {@code index} of an array or a struct. */
  private @Nullable Object convertItem(SpecializedGetters container, int index) {
    if (container.isNullAt(index)) {
      return null;
    }
    return switch (physicalType) {
      case BOOLEAN -> container.getBoolean(index);
      case BYTE -> (long) container.getByte(index);
      case SHORT -> (long) container.getShort(index);
      case INT -> (long) container.getInt(index);
      case LONG -> container.getLong(index);
      case FLOAT -> (double) container.getFloat(index);
      case DOUBLE -> container.getDouble(index);
      case OBJECT -> {
        budget.chargeCost(2 * ExecutionBudget.ITEM_COST);
        yield convertValue(ValueVector.readObject(container, index, dataType));
      }
    };
  }

  private List<@Nullable Object> convertArray(ArrayData array) {
    int elementCount = array.numElements();
    Fallback.require(elementCount <= Fallback.MAX_ITEM_COUNT);
    budget.chargeCost(ExecutionBudget.ITEM_COST * elementCount);
    ArrayList<@Nullable Object> list = new ArrayList<>(elementCount);
    for (int index = 0; index < elementCount; index++) {
      list.add(children[0].convertItem(array, index));
    }
    return list;
  }

  /** Falls back to Python if two keys of {@code map} are equal as Python values. */
  private PyDict convertMap(MapData map) {
    budget.chargeCost(4 * ExecutionBudget.ITEM_COST * map.numElements());
    PyDict dict = new PyDict();
    for (int index = 0; index < map.numElements(); index++) {
      dict.put(
          children[0].convertItem(map.keyArray(), index),
          children[1].convertItem(map.valueArray(), index));
    }
    Fallback.require(dict.size() == map.numElements());
    if (isPickled) {
      dict.deferReordering(
          () -> PickleCodec.getPickledEntryOrder(map.keyArray(), children[0].dataType));
    }
    return dict;
  }

  private PyRow convertStruct(InternalRow struct) {
    PyRow row = new LazyRow(fieldNames, ordinal -> children[ordinal].convertItem(struct, ordinal));
    for (int ordinal = 0; !hasLazyFields && ordinal < children.length; ordinal++) {
      var _ = row.get(ordinal);
    }
    return row;
  }

  /** Falls back to Python for U+FFFD, which may mark invalid UTF-8. */
  private String convertString(UTF8String value) {
    int byteCount = value.numBytes();
    Fallback.require(byteCount <= Fallback.MAX_STRING_LENGTH);
    budget.chargeCost(byteCount);
    String string =
        value.getBaseObject() instanceof byte[] bytes
            ? new String(
                bytes, (int) (value.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET), byteCount, UTF_8)
            : value.toString();
    Fallback.require(string.indexOf('\uFFFD') < 0);
    return string;
  }

  /** Computes each field on first access, and caches its value or the fact that it fell back. */
  private static final class LazyRow extends PyRow {
    private static final Object UNSUPPORTED = new Object();

    private final IntFunction<@Nullable Object> computeField;
    private final @Nullable Object[] fields;

    LazyRow(String[] fieldNames, IntFunction<@Nullable Object> computeField) {
      super(fieldNames);
      this.computeField = computeField;
      fields = new Object[fieldNames.length];
    }

    @Override
    public @Nullable Object get(int ordinal) {
      if (fields[ordinal] == null) {
        fields[ordinal] = UNSUPPORTED; // The marker remains if computeField throws.
        fields[ordinal] = computeField.apply(ordinal);
      }
      Fallback.require(fields[ordinal] != UNSUPPORTED);
      return fields[ordinal];
    }
  }
}
