language: java
kind: caller
title: "Compare devices by their firmware too"
description: |
  The inventory sync skipped devices whose only change was a firmware upgrade, because they compared equal to the stored copy.
base:
  src/fleet/Device.java: |
    package fleet;

    import java.util.Objects;

    public final class Device {
        private final String serial;
        private final String model;
        private String firmware;

        public Device(String serial, String model, String firmware) {
            this.serial = serial;
            this.model = model;
            this.firmware = firmware;
        }

        public String serial() {
            return serial;
        }

        public void upgrade(String version) {
            firmware = version;
        }

        public Device copy() {
            return new Device(serial, model, firmware);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Device that
                && serial.equals(that.serial)
                && model.equals(that.model);
        }

        @Override
        public int hashCode() {
            return Objects.hash(serial, model);
        }
    }
  src/fleet/Inventory.java: |
    package fleet;

    import java.util.HashMap;
    import java.util.Map;

    public final class Inventory {
        private final Map<String, Device> stored = new HashMap<>();

        /** Returns whether the stored copy had to be written. */
        public boolean sync(Device device) {
            if (device.equals(stored.get(device.serial()))) {
                return false;
            }
            stored.put(device.serial(), device.copy());
            return true;
        }
    }
  src/fleet/Rollout.java: |
    package fleet;

    import java.util.Collection;
    import java.util.HashSet;
    import java.util.Set;

    public final class Rollout {
        private final String version;
        private final Set<Device> waiting;

        public Rollout(String version, Collection<Device> devices) {
            this.version = version;
            this.waiting = new HashSet<>(devices);
        }

        public void confirm(Device device) {
            device.upgrade(version);
            waiting.remove(device);
        }

        public boolean finished() {
            return waiting.isEmpty();
        }
    }
change:
  src/fleet/Device.java: |
    package fleet;

    import java.util.Objects;

    public final class Device {
        private final String serial;
        private final String model;
        private String firmware;

        public Device(String serial, String model, String firmware) {
            this.serial = serial;
            this.model = model;
            this.firmware = firmware;
        }

        public String serial() {
            return serial;
        }

        public void upgrade(String version) {
            firmware = version;
        }

        public Device copy() {
            return new Device(serial, model, firmware);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Device that
                && serial.equals(that.serial)
                && model.equals(that.model)
                && Objects.equals(firmware, that.firmware);
        }

        @Override
        public int hashCode() {
            return Objects.hash(serial, model, firmware);
        }
    }
expected:
  - path: src/fleet/Device.java
    quote: "return Objects.hash(serial, model, firmware);"
    also: ["&& Objects.equals(firmware, that.firmware);"]
    severity: blocking
    why: "Rollout.confirm upgrades a device that sits in a HashSet and then removes it, so the changed hash misses it and the rollout never finishes."
proof:
  files:
    Proof.java: |
      import fleet.Device;
      import fleet.Rollout;
      import java.util.List;

      public class Proof {
          public static void main(String[] args) {
              Device device = new Device("s1", "m1", "1.0");
              Rollout rollout = new Rollout("2.0", List.of(device));
              rollout.confirm(device);
              if (!rollout.finished()) {
                  System.out.println("BUG: the rollout is unfinished after its only device confirmed");
                  System.exit(1);
              }
          }
      }
  run: javac -J-XX:TieredStopAtLevel=1 -d out Proof.java src/*/*.java && java -cp out Proof
