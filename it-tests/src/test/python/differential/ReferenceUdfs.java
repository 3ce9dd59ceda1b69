import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.api.java.UDF2;
import scala.collection.Map;
import scala.collection.Seq;

/** A JVM UDF for each function in functions.py. The tests compile it against the Spark they run. */
public final class ReferenceUdfs {
  private ReferenceUdfs() {}

  private static void require(boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException("invalid argument for the UDF");
    }
  }

  private static long toLongOrZero(Integer n) {
    return n == null ? 0 : n;
  }

  public static class Identity implements UDF1<Integer, Integer> {
    public Integer call(Integer n) {
      return n;
    }
  }

  public static class Mix implements UDF2<Integer, Integer, Integer> {
    public Integer call(Integer a, Integer b) {
      return Math.floorMod(31 * toLongOrZero(a) + toLongOrZero(b), 23) - 5;
    }
  }

  public static class RequirePositive implements UDF1<Integer, Integer> {
    public Integer call(Integer n) {
      require(n != null && n > 0);
      return n % 10 * 3;
    }
  }

  public static class RejectSeven implements UDF1<Integer, Integer> {
    public Integer call(Integer n) {
      require(n == null || n != 7);
      return n;
    }
  }

  public static class IsEven implements UDF1<Integer, Boolean> {
    public Boolean call(Integer n) {
      return n == null ? null : n % 2 == 0;
    }
  }

  public static class ToBit implements UDF1<Boolean, Integer> {
    public Integer call(Boolean flag) {
      return flag == null ? -1 : flag ? 1 : 0;
    }
  }

  public static class GetLength implements UDF1<String, Integer> {
    public Integer call(String text) {
      return text == null ? null : text.codePointCount(0, text.length());
    }
  }

  public static class Reverse implements UDF1<String, String> {
    public String call(String text) {
      return text == null ? null : new StringBuilder(text).reverse().toString();
    }
  }

  public static class RejectBlank implements UDF1<String, String> {
    public String call(String text) {
      require(text != null && !text.isEmpty());
      return text + "!";
    }
  }

  public static class FormatLabel implements UDF2<String, Integer, String> {
    public String call(String text, Integer n) {
      return (text == null ? "?" : text) + toLongOrZero(n);
    }
  }

  public static class Compare implements UDF2<Integer, Integer, Integer> {
    public Integer call(Integer a, Integer b) {
      return Long.compare(toLongOrZero(a), toLongOrZero(b));
    }
  }

  public static class CompareRejectingSeven implements UDF2<Integer, Integer, Integer> {
    public Integer call(Integer a, Integer b) {
      require(toLongOrZero(a) != 7 && toLongOrZero(b) != 7);
      return Long.compare(toLongOrZero(a), toLongOrZero(b));
    }
  }

  public static class GetFive implements UDF0<Integer> {
    public Integer call() {
      return 5;
    }
  }

  public static class Invert implements UDF1<Long, Long> {
    public Long call(Long n) {
      return n == null ? null : ~n;
    }
  }

  public static class Halve implements UDF1<Double, Double> {
    public Double call(Double x) {
      return x == null ? null : x / 2;
    }
  }

  public static class AddDay implements UDF1<LocalDate, LocalDate> {
    public LocalDate call(LocalDate day) {
      return day == null ? null : day.plusDays(1);
    }
  }

  public static class GetWeekday implements UDF1<LocalDate, Integer> {
    public Integer call(LocalDate day) {
      return day == null ? null : day.getDayOfWeek().getValue();
    }
  }

  public static class AddMicrosecond implements UDF1<Instant, Instant> {
    public Instant call(Instant timestamp) {
      return timestamp == null ? null : timestamp.plusNanos(1000);
    }
  }

  public static class GetMicrosecond implements UDF1<Instant, Integer> {
    public Integer call(Instant timestamp) {
      return timestamp == null ? null : timestamp.getNano() / 1000;
    }
  }

  public static class NegateDecimal implements UDF1<BigDecimal, BigDecimal> {
    public BigDecimal call(BigDecimal price) {
      return price == null ? null : price.negate();
    }
  }

  public static class ToDecimal implements UDF1<Integer, BigDecimal> {
    public BigDecimal call(Integer n) {
      return n == null ? null : BigDecimal.valueOf(n, 2);
    }
  }

  public static class Swap implements UDF1<Row, Row> {
    public Row call(Row item) {
      if (item == null) {
        return null;
      }
      Integer n = item.getAs(0);
      return RowFactory.create(new GetLength().call(item.getAs(1)), n == null ? null : n.toString());
    }
  }

  public static class CountTo implements UDF1<Integer, Object> {
    public Object call(Integer n) {
      return n == null ? null : IntStream.range(0, Math.floorMod(n, 4)).boxed().toArray();
    }
  }

  public static class SumArray implements UDF1<Seq<Integer>, Long> {
    public Long call(Seq<Integer> numbers) {
      return numbers == null
          ? null
          : IntStream.range(0, numbers.size()).mapToLong(i -> toLongOrZero(numbers.apply(i))).sum();
    }
  }

  public static class GetKeyA implements UDF1<Map<String, Integer>, Integer> {
    public Integer call(Map<String, Integer> counts) {
      return counts != null && counts.contains("a") ? counts.apply("a") : null;
    }
  }
}
