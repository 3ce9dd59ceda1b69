import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.api.java.UDF1;

/** The JVM equivalent of the UDF in conftest.py, which counts its calls too. */
public final class ReferenceUdfs {
  private static final AtomicLong CALLS = new AtomicLong();

  private ReferenceUdfs() {}

  public static class MultiplyByTen implements UDF1<Long, Long> {
    public Long call(Long n) {
      CALLS.incrementAndGet();
      if (n < 0) {
        throw new IllegalArgumentException("a guard should have excluded this argument");
      }
      return 10 * n;
    }
  }

  public static class GetAndResetCallCount implements UDF0<Long> {
    public Long call() {
      return CALLS.getAndSet(0);
    }
  }
}
