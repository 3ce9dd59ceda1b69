package org.elementwise.compiler.runtime;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.UserDefinedType;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.compiler.types.PyDate;
import org.elementwise.compiler.types.PyDateTime;
import org.elementwise.compiler.types.PyDecimal;
import org.elementwise.compiler.types.PyObject;
import org.elementwise.compiler.types.PyTimedelta;
import org.elementwise.compiler.types.PyVector;
import org.jspecify.annotations.Nullable;

/**
 * Converts between {@link PyObject}s and Spark's dates, timestamps, decimals, binaries and ML
 * vectors. Where Spark's eval types or versions disagree on a value, it {@linkplain Fallback falls
 * back} to Python.
 */
final class ObjectConversions {
  // The years 1001 to 9998, in microseconds since 1970. Python converts these in every time zone.
  private static final long MIN_EPOCH_MICROS = -353_920 * PyTimedelta.MICROS_PER_DAY;
  private static final long MAX_EPOCH_MICROS = 2_932_166 * PyTimedelta.MICROS_PER_DAY;

  // The fields of the struct behind VectorUDT.
  private static final int KIND_ORDINAL = 0;
  private static final int SIZE_ORDINAL = 1;
  private static final int INDICES_ORDINAL = 2;
  private static final int VALUES_ORDINAL = 3;

  private static final byte SPARSE_KIND = 0;
  private static final byte DENSE_KIND = 1;

  private final DataType dataType;
  private final ConversionRules rules;
  private final ExecutionBudget budget;

  ObjectConversions(DataType dataType, ConversionRules rules, ExecutionBudget budget) {
    this.dataType = dataType;
    this.rules = rules;
    this.budget = budget;
  }

  /** Returns the argument that the UDF receives for {@code value}, Spark's internal form of it. */
  PyObject toPython(Object value) {
    return switch (value) {
      case Integer epochDay -> new PyDate(LocalDate.ofEpochDay(epochDay));
      case Long micros ->
          dataType instanceof TimestampType
              ? rules.getLocalZone().toLocalDateTime(requireInRange(micros))
              : PyDateTime.ofEpochMicros(requireInRange(micros), null);
      case Decimal decimal -> toPythonDecimal(decimal.toJavaBigDecimal());
      case byte[] bytes -> {
        budget.chargeCost(bytes.length);
        yield new PyBytes(bytes, !rules.binaryAsBytes());
      }
      default -> toPythonVector((InternalRow) value);
    };
  }

  /** Returns Spark's internal form of the result {@code value}, or null if it has another type. */
  @Nullable Object toCatalyst(PyObject value) {
    return switch (value) {
      case PyDate date when dataType instanceof DateType -> date.value().toEpochDay();
      case PyDateTime dateTime -> toCatalystDateTime(dateTime);
      case PyDecimal decimal when dataType instanceof DecimalType type ->
          toCatalystDecimal(decimal.value(), type);
      case PyBytes bytes when dataType instanceof BinaryType -> {
        budget.chargeCost(ExecutionBudget.ITEM_COST + bytes.data().length);
        yield bytes.data();
      }
      case PyVector vector when dataType instanceof UserDefinedType -> toCatalystVector(vector);
      default -> null;
    };
  }

  private Decimal toCatalystDecimal(BigDecimal value, DecimalType type) {
    BigDecimal rounded =
        value.setScale(
            type.scale(), rules.isPickled() ? RoundingMode.HALF_UP : RoundingMode.HALF_EVEN);
    Fallback.require(rounded.precision() <= type.precision());
    budget.chargeCost(4 * ExecutionBudget.ITEM_COST);
    return Decimal.apply(rounded, type.precision(), type.scale());
  }

  private static long requireInRange(long micros) {
    Fallback.require(MIN_EPOCH_MICROS <= micros && micros <= MAX_EPOCH_MICROS);
    return micros;
  }

  /** Spark's pickler writes engineering notation, which may add trailing zeros to a tiny value. */
  private PyDecimal toPythonDecimal(BigDecimal value) {
    boolean hasExponent = value.scale() < 0 || value.precision() - 1 - value.scale() < -6;
    return new PyDecimal(
        rules.isPickled() && hasExponent ? new BigDecimal(value.toEngineeringString()) : value);
  }

  private @Nullable Long toCatalystDateTime(PyDateTime dateTime) {
    if (dataType instanceof TimestampType) {
      return requireInRange(rules.getLocalZone().toEpochMicros(dateTime));
    } else if (dateTime.timezone() != null) {
      return null;
    } else if (dataType instanceof DateType) {
      return dateTime.value().toLocalDate().toEpochDay();
    }
    return dataType instanceof TimestampNTZType ? requireInRange(dateTime.toEpochMicros()) : null;
  }

  private PyVector toPythonVector(InternalRow struct) {
    ArrayData values = struct.getArray(VALUES_ORDINAL);
    budget.chargeCost(ExecutionBudget.ITEM_COST * values.numElements());
    return struct.getByte(KIND_ORDINAL) == DENSE_KIND
        ? PyVector.ofDense(values.toDoubleArray())
        : PyVector.ofSparse(
            struct.getInt(SIZE_ORDINAL),
            struct.getArray(INDICES_ORDINAL).toIntArray(),
            values.toDoubleArray());
  }

  private InternalRow toCatalystVector(PyVector vector) {
    budget.chargeCost(ExecutionBudget.ITEM_COST * (4L + vector.values().length));
    int[] indices = vector.indices();
    @Nullable Object[] fields = new Object[VALUES_ORDINAL + 1];
    fields[KIND_ORDINAL] = indices == null ? DENSE_KIND : SPARSE_KIND;
    fields[VALUES_ORDINAL] = UnsafeArrayData.fromPrimitiveArray(vector.values());
    if (indices != null) {
      fields[SIZE_ORDINAL] = vector.size();
      fields[INDICES_ORDINAL] = UnsafeArrayData.fromPrimitiveArray(indices);
    }
    return new GenericInternalRow(fields);
  }
}
