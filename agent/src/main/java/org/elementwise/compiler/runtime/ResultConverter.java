package org.elementwise.compiler.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.compiler.intrinsics.SequenceOps;
import org.elementwise.compiler.intrinsics.StringFormatting;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyNumbers;
import org.elementwise.compiler.types.PyObject;
import org.elementwise.compiler.types.PyTuple;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.elementwise.vector.PhysicalType;
import org.elementwise.vector.ValueVector;
import org.jspecify.annotations.Nullable;

/**
 * Converts the Java objects that represent Python values in a compiled UDF (see {@link PyType}) to
 * Spark's internal values of one {@link DataType}. A value must have the Python type that
 * corresponds to it (a tuple or a dict for a struct), or the call {@linkplain Fallback falls back}
 * to Python. The exceptions are Spark's commonest coercions: a number or a bool for a string, an
 * int for a double, and a datetime for a date. A float is rounded to 32 bits for {@code FloatType}.
 */
public final class ResultConverter {
  private final PyType pyType;
  private final PhysicalType physicalType;

  /**
   * The class of the reference (the tag) in a {@linkplain TaggedValues tagged value} if the type is
   * numeric or boolean, else null.
   */
  private final @Nullable Class<?> tagClass;

  private final boolean nullable;
  private final List<ResultConverter> children = new ArrayList<>();
  private final String[] fieldNames;

  /** A vector of one row, through which a struct's field of this type is converted. */
  private final ValueVector scratchVector;

  private final ConversionRules rules;
  private final ObjectConversions objectConversions;
  private final ExecutionBudget budget;
  private long outputBytes;

  ResultConverter(DataType dataType, ConversionRules rules, ExecutionBudget budget) {
    this(dataType, true, rules, budget);
  }

  private ResultConverter(
      DataType dataType, boolean nullable, ConversionRules rules, ExecutionBudget budget) {
    this.rules = rules;
    objectConversions = new ObjectConversions(dataType, rules, budget);
    this.nullable = nullable;
    this.budget = budget;
    pyType = ArgumentConverter.toPyType(dataType);
    physicalType = PhysicalType.of(dataType);
    tagClass =
        PyTypeSet.isSubset(PyTypeSet.of(pyType), PyTypeSet.NUMBERS) ? pyType.javaClass : null;
    scratchVector = new ValueVector(dataType, 1);
    fieldNames = dataType instanceof StructType struct ? struct.fieldNames() : new String[0];
    if (dataType instanceof ArrayType array) {
      children.add(new ResultConverter(array.elementType(), array.containsNull(), rules, budget));
    } else if (dataType instanceof MapType map) {
      children.add(new ResultConverter(map.keyType(), false, rules, budget));
      children.add(new ResultConverter(map.valueType(), map.valueContainsNull(), rules, budget));
    } else if (dataType instanceof StructType struct) {
      Stream.of(struct.fields())
          .forEach(field ->
              children.add(new ResultConverter(field.dataType(), field.nullable(), rules, budget)));
    }
  }

  /**
   * Returns the {@link PyTypeSet} bit mask, without None, of the values that may match {@code
   * dataType}.
   */
  public static int getAcceptedTypes(DataType dataType, ConversionMode mode) {
    PyType pyType = ArgumentConverter.toPyType(dataType);
    return PyTypeSet.of(pyType)
        | switch (pyType) {
          case ROW ->
              PyTypeSet.of(PyType.TUPLE)
                  | (mode == ConversionMode.PICKLED ? PyTypeSet.of(PyType.LIST) : 0)
                  | PyTypeSet.of(PyType.DICT);
          case STR -> PyTypeSet.NUMBERS;
          case FLOAT -> PyTypeSet.of(PyType.INT);
          case DATE -> PyTypeSet.of(PyType.DATETIME);
          default -> 0;
        };
  }

  /**
   * Returns the estimated size in bytes of all strings and collections that have been written,
   * which is what they were charged to {@link #budget}.
   */
  long getOutputBytes() {
    return outputBytes;
  }

  /**
   * Writes a {@linkplain TaggedValues tagged value}, in which {@code bits} holds an unboxed number,
   * to {@code rowId} of {@code vector}. Returns false if the value does not match this converter's
   * type, and throws {@link Fallback}'s exception if a nested value does not match.
   */
  boolean writeValue(@Nullable Object reference, long bits, ValueVector vector, int rowId) {
    if (reference == null) {
      vector.setNull(rowId);
      return nullable;
    } else if (reference.getClass() == tagClass) {
      vector.setBits(rowId, physicalType.roundToPrecision(bits));
      return physicalType.isInRange(bits);
    }
    if (reference instanceof Long && physicalType == PhysicalType.DOUBLE) {
      return writeIntAsDouble(bits, vector, rowId);
    }
    long previousCost = budget.getTotalCost();
    Object value =
        reference instanceof String string && pyType == PyType.STR
            ? convertString(string)
            : convertObject(TaggedValues.toObject(reference, bits));
    outputBytes += budget.getTotalCost() - previousCost;
    vector.setValue(rowId, value);
    return value != null;
  }

  /** A pickled UDF's int becomes null, and Arrow converts one that is exact as a double. */
  private boolean writeIntAsDouble(long value, ValueVector vector, int rowId) {
    if (rules.isPickled()) {
      vector.setNull(rowId);
      return nullable;
    }
    vector.setBits(rowId, TaggedValues.toBits(PyNumbers.toExactDouble(value)));
    return rules.mode() == ConversionMode.ARROW_OPTIMIZED;
  }

  /** Returns null if {@code value} does not match the type. */
  private @Nullable Object convertObject(@Nullable Object value) {
    if (value instanceof PyObject object) {
      return objectConversions.toCatalyst(object);
    }
    return pyType == PyType.STR ? coerceToString(value) : convertCollection(value);
  }

  /** Spark formats a pickled UDF's result in the JVM, and an Arrow-optimized one's in Python. */
  private @Nullable UTF8String coerceToString(@Nullable Object value) {
    boolean usesPandas = rules.mode() == ConversionMode.ARROW_LEGACY_PANDAS;
    if (value instanceof Long || (value instanceof Boolean && !usesPandas)) {
      return convertString(value.toString());
    }
    return value instanceof Double number && !usesPandas
        ? convertString(
            rules.isPickled() ? number.toString() : StringFormatting.str(number.doubleValue()))
        : null;
  }

  private UTF8String convertString(String string) {
    budget.chargeCost(ExecutionBudget.ITEM_COST + string.length());
    return UTF8String.fromBytes(string.getBytes(UTF_8));
  }

  /** Returns an array, map or struct, or null if {@code value} does not match the type. */
  private @Nullable Object convertCollection(@Nullable Object value) {
    if (pyType == PyType.LIST && value instanceof ArrayList<?> list) {
      return children.get(0).convertElements(list, list.size());
    } else if (pyType == PyType.DICT && value instanceof PyDict dict) {
      return convertMap(dict);
    } else if (pyType == PyType.ROW
        && value instanceof List<?> fields
        && (value instanceof PyTuple || rules.isPickled())
        && fields.size() == fieldNames.length) {
      return convertStruct(fields::get);
    }
    return pyType == PyType.ROW && value instanceof PyDict dict
        ? convertStruct(ordinal -> dict.getOrDefault(fieldNames[ordinal], null))
        : null;
  }

  /** Falls back to Python if converting the keys could make two of them equal. */
  private MapData convertMap(PyDict dict) {
    ResultConverter keyConverter = children.get(0);
    List<@Nullable Object> keys = SequenceOps.list(dict.keys());
    Fallback.require(keyConverter.physicalType != PhysicalType.FLOAT);
    keys.forEach(key -> Fallback.require(keyConverter.pyType.javaClass.isInstance(key)));
    List<@Nullable Object> orderedKeys =
        rules.isPickled() ? PickledDictOrder.reorderKeys(keys) : keys;
    List<@Nullable Object> values = new ArrayList<>(keys.size());
    orderedKeys.forEach(key -> values.add(dict.getOrDefault(key, null)));
    return new ArrayBasedMapData(
        keyConverter.convertElements(orderedKeys, keys.size()),
        children.get(1).convertElements(values, keys.size()));
  }

  /** Returns an array of {@code elements}, each of which must be of this converter's type. */
  private ArrayData convertElements(Iterable<?> elements, int elementCount) {
    budget.chargeCost(ExecutionBudget.ITEM_COST * elementCount);
    ValueVector vector = scratchVector.newVectorOfSameType(elementCount);
    int rowId = 0;
    for (Object element : elements) {
      Fallback.require(writeValue(element, TaggedValues.toBits(element), vector, rowId++));
    }
    return vector.toArrayData(0, elementCount);
  }

  private InternalRow convertStruct(IntFunction<@Nullable Object> getField) {
    budget.chargeCost(ExecutionBudget.ITEM_COST * fieldNames.length);
    @Nullable Object[] values = new Object[fieldNames.length];
    for (int ordinal = 0; ordinal < values.length; ordinal++) {
      Object field = getField.apply(ordinal);
      ResultConverter child = children.get(ordinal);
      Fallback.require(child.writeValue(field, TaggedValues.toBits(field), child.scratchVector, 0));
      values[ordinal] = child.scratchVector.getValue(0);
    }
    return new GenericInternalRow(values);
  }
}
