"""What is heard in a sound: features, beats, chorus, and which recording it is."""
