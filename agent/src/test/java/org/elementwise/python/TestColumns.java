package org.elementwise.python;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.json.JsonToStructsEvaluator;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.elementwise.shims.ScalaConverters;
import org.elementwise.vector.ValueVector;
import scala.Option;

/** Converts between columns and strings with Catalyst's code, independently of the codecs. */
public final class TestColumns {
  private TestColumns() {}

  /** Returns a column of {@code type} with a row for each item of {@code jsonArray}. */
  public static ValueVector parseColumn(DataType type, String jsonArray) {
    JsonToStructsEvaluator parser =
        new JsonToStructsEvaluator(
            ScalaConverters.toScalaMap(Map.of("mode", "FAILFAST")),
            DataTypes.createArrayType(type),
            "_corrupt_record",
            Option.apply("UTC"),
            false);
    ArrayData items = (ArrayData) parser.evaluate(UTF8String.fromString(jsonArray));
    ValueVector column = new ValueVector(type, items.numElements());
    column.readElements(0, items, 0, items.numElements());
    return column;
  }

  /** Returns each row as Spark casts it to a string, or "null", or "error". */
  public static List<String> formatRows(ValueVector column) {
    return IntStream.range(0, column.getRowCount())
        .mapToObj(rowId -> column.getError(rowId) == null ? formatValue(column, rowId) : "error")
        .toList();
  }

  private static String formatValue(ValueVector column, int rowId) {
    Literal literal = new Literal(column.getValue(rowId), column.getDataType());
    return String.valueOf(new Cast(literal, DataTypes.StringType, Option.apply("UTC")).eval(null));
  }
}
