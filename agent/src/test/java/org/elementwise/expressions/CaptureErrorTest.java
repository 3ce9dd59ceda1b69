package org.elementwise.expressions;

import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.apache.spark.SparkException;
import org.apache.spark.api.python.PythonException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.CreateMap;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.elementwise.shims.ScalaConverters;
import org.elementwise.shims.SparkErrors;
import org.elementwise.util.ExpressionFactory;
import org.junit.jupiter.api.Test;

/** Tests {@link CaptureError} together with its inverse, {@link UnwrapOrRethrow}. */
class CaptureErrorTest {
  private final Expression firstField = ExpressionFactory.createBoundReference(0, IntegerType);
  private final Expression secondField = ExpressionFactory.createBoundReference(1, IntegerType);

  /** {@code map(input[0], 0, input[1], 0)}, which throws if the two keys are equal. */
  private final Expression mapOfFields =
      new CreateMap(
          ScalaConverters.toSeq(
              List.of(
                  firstField,
                  ExpressionFactory.createLiteral(0, IntegerType),
                  secondField,
                  ExpressionFactory.createLiteral(0, IntegerType))),
          false);

  @Test
  void preservesValuesNullsAndTheDataType() {
    Expression roundTrip = new UnwrapOrRethrow(new CaptureError(firstField));
    assertThat(roundTrip.dataType()).isEqualTo(IntegerType);
    assertThat(roundTrip.eval(createRow(7))).isEqualTo(7);
    assertThat(roundTrip.eval(createRow((Object) null))).isNull();
  }

  @Test
  void throwsAnErrorOnlyWhenItIsUnwrapped() {
    CaptureError capture = new CaptureError(mapOfFields);
    InternalRow capturedRow = createRow(capture.eval(createRow(1, 1)));
    Expression unwrap = createUnwrap(capture.dataType());
    assertThatThrownBy(() -> unwrap.eval(capturedRow)).hasMessageContaining("DUPLICATED_MAP_KEY");
  }

  @Test
  void discardsTheStateThatAnErrorLeavesInTheChild() {
    Expression roundTrip = new UnwrapOrRethrow(new CaptureError(mapOfFields));
    assertThatThrownBy(() -> roundTrip.eval(createRow(1, 1)))
        .hasMessageContaining("DUPLICATED_MAP_KEY");
    // Spark's map builder still holds the key 1 at this point.
    MapData map = (MapData) roundTrip.eval(createRow(2, 3));
    assertThat(map.keyArray().toIntArray()).containsExactly(2, 3);
  }

  @Test
  void unwrapsANullStructToNull() {
    Expression unwrap = createUnwrap(new CaptureError(firstField).dataType());
    assertThat(unwrap.eval(createRow((Object) null))).isNull();
  }

  @Test
  void wrapsAPythonExceptionOnTheDriver() {
    InternalRow captured =
        CaptureError.capture(() -> {
          throw SparkErrors.rethrow(SparkErrors.createPythonException("ValueError: 7"));
        });
    Expression unwrap = createUnwrap(new CaptureError(firstField).dataType());
    assertThatThrownBy(() -> unwrap.eval(createRow(captured)))
        .isInstanceOf(SparkException.class)
        .hasCauseInstanceOf(PythonException.class)
        .hasMessageContaining("ValueError: 7");
  }

  private static Expression createUnwrap(DataType structType) {
    return new UnwrapOrRethrow(ExpressionFactory.createBoundReference(0, structType));
  }

  private static InternalRow createRow(Object... values) {
    return new GenericInternalRow(values);
  }
}
