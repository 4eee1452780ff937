language: java
kind: clean
title: "Spread an instalment plan's remainder over the first payments"
description: |
  The last instalment took the whole remainder, so it could be up to 23 cents above the others. Instalments now differ by one cent at most.
base:
  src/billing/Terms.java: |
    package billing;

    import java.time.LocalDate;

    public record Terms(long cents, int months, LocalDate firstDue) {
        public Terms {
            if (months < 1 || months > 24) {
                throw new IllegalArgumentException("months must be between 1 and 24");
            }
            if (cents < months) {
                throw new IllegalArgumentException("amount is too small to split");
            }
        }
    }
  src/billing/Instalment.java: |
    package billing;

    import java.time.LocalDate;

    public record Instalment(LocalDate due, long cents) {}
  src/billing/Plans.java: |
    package billing;

    import java.util.ArrayList;
    import java.util.List;

    public final class Plans {
        private Plans() {}

        public static List<Instalment> schedule(Terms terms) {
            List<Instalment> plan = new ArrayList<>();
            long share = terms.cents() / terms.months();
            for (int i = 0; i < terms.months(); i++) {
                boolean last = i == terms.months() - 1;
                long cents = last ? terms.cents() - share * i : share;
                plan.add(new Instalment(terms.firstDue().plusMonths(i), cents));
            }
            return plan;
        }
    }
  src/billing/Statement.java: |
    package billing;

    import java.time.LocalDate;
    import java.util.List;

    public record Statement(List<Instalment> plan, long paid) {
        public static Statement open(Terms terms) {
            return new Statement(List.copyOf(Plans.schedule(terms)), 0);
        }

        public long overdue(LocalDate today) {
            long due = plan.stream()
                .filter(instalment -> instalment.due().isBefore(today))
                .mapToLong(Instalment::cents)
                .sum();
            return Math.max(0, due - paid);
        }
    }
change:
  src/billing/Plans.java: |
    package billing;

    import java.util.ArrayList;
    import java.util.List;

    public final class Plans {
        private Plans() {}

        public static List<Instalment> schedule(Terms terms) {
            List<Instalment> plan = new ArrayList<>();
            long share = terms.cents() / terms.months();
            long remainder = terms.cents() % terms.months();
            for (int i = 0; i < terms.months(); i++) {
                long cents = i < remainder ? share + 1 : share;
                plan.add(new Instalment(terms.firstDue().plusMonths(i), cents));
            }
            return plan;
        }
    }
expected: []
proof:
  files:
    Proof.java: |
      import billing.*;
      import java.time.LocalDate;

      public class Proof {
          public static void main(String[] args) {
              for (int months = 1; months <= 24; months++) {
                  for (long cents = 24; cents < 100; cents++) {
                      long sum = 0;
                      for (Instalment part : Plans.schedule(new Terms(cents, months, LocalDate.of(2024, 1, 31)))) {
                          sum += part.cents();
                      }
                      if (sum != cents) {
                          System.out.println("BUG: the instalments do not add up");
                          System.exit(1);
                      }
                  }
              }
          }
      }
  run: javac -J-XX:TieredStopAtLevel=1 -d out Proof.java src/*/*.java && java -cp out Proof
